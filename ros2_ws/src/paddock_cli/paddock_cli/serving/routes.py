"""The routes that teams' Pi programs call."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from paddock_cli.serving.guard import capped
from paddock_cli.serving.host import Say
from paddock_cli.serving.paths import PathPlanner
from paddock_cli.serving.pictures import PictureReader, subject_of
from paddock_cli.serving.run_cards import MOST_CARDS, RunCards
from paddock_core.arena.cards import NAMES
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_missions.photo_files import tiled_jpeg
from paddock_perception.detector.nearest_card import Aim

MOST_LAYOUT_MB, MOST_PICTURE_MB = 1, 20
_MOST_FIELDS = 16
_OK = {"result": "ok"}
# A browser that is left on the sheet so follows the run.
_REFRESH = {"Refresh": "2"}


class TeamRoutes:
    """Plans and pictures each wait for a thread of their own, which bounds the memory in use."""

    def __init__(self, settings: Settings, say: Say) -> None:
        self._reader, self._planner = PictureReader(settings), PathPlanner(settings)
        self._reading, self._planning = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._cards, self._say = RunCards(), say
        self._aims: dict[str, Aim] = {}
        self.routes = [
            Route("/status", self._status),
            Route("/path", self._path, methods=["POST"]),
            Route("/image", self._image, methods=["POST"]),
            Route("/stitch", self._stitch, methods=["GET", "POST"]),
            Route("/stitch.jpg", self._sheet),
        ]

    async def _status(self, _: Request) -> Response:
        return JSONResponse(_OK)

    async def _path(self, request: Request) -> Response:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "send the layout as the body itself, and not in a form")
        body = await capped(request, MOST_LAYOUT_MB).body()
        answer = await asyncio.wrap_future(self._planning.submit(self._planner.answer, body))
        self._cards.planned(answer.visits, answer.continuation, time.monotonic())
        self._aims = answer.aims
        lost = [
            f"obstacle {u['id']} is left out: {u['reason']}" for u in answer.data["unreachable"]
        ]
        lines = [" ".join(answer.data["commands"]), *lost, *answer.data["notes"]]
        self._say("/path: " + "\n  ".join(lines))
        return JSONResponse({"data": answer.data, "error": None})

    async def _image(self, request: Request) -> Response:
        request = capped(request, MOST_PICTURE_MB)
        wanted = "send a multipart form with the picture as the file `file`"
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(415, wanted)
        async with request.form(max_files=1, max_fields=_MOST_FIELDS) as form:
            file, stated = form.get("file"), form.get("obstacle_id")
            if not isinstance(file, UploadFile):
                raise InputError(wanted)
            subject = subject_of(file.filename or "", stated if isinstance(stated, str) else None)
            aim = self._aims.get(subject.obstacle)
            reading = self._reading.submit(self._reader.read, file.file, subject, aim)
            answer, shot = await asyncio.wrap_future(reading)
        card = f"id {shot.symbol} ({NAMES[shot.symbol]})" if shot else "no symbol is sure"
        self._say(f"/image: obstacle {subject.obstacle}: {card}")
        if old := self._cards.photographed(subject.obstacle, shot, time.monotonic()):
            self._say(f"  obstacle {old.obstacle} leaves the sheet, which holds {MOST_CARDS}")
        return JSONResponse(answer)

    async def _stitch(self, request: Request) -> Response:
        # Any page can have a browser fetch this, unmarked. Neither it nor a person ends a run.
        if not request.headers.get("user-agent", "").startswith("Mozilla/"):
            self._cards.stitched()
            self._aims = {}
        self._say(f"/stitch: {len(self._cards.shots)} on the sheet, at /stitch.jpg")
        return JSONResponse(_OK)

    async def _sheet(self, _: Request) -> Response:
        photos = [(shot.obstacle, shot.symbol, shot.picture) for shot in self._cards.shots]
        if not photos:
            raise HTTPException(404, "no card has been read in this run", _REFRESH)
        sheet = await asyncio.wrap_future(self._reading.submit(tiled_jpeg, photos))
        return Response(sheet, headers=_REFRESH, media_type="image/jpeg")
