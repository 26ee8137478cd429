"""Shows the camera's newest frame, with its cards marked, to a browser."""

import asyncio
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from urllib.parse import quote

import numpy as np
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from paddock_cli.serving.host import Say
from paddock_core.settings import Settings
from paddock_core.signals import Health
from paddock_core.vision import Frame, Image
from paddock_perception.camera.libcamera import source_of
from paddock_perception.detector.loading import load_configured
from paddock_perception.detector.nearest_card import read_photograph
from paddock_perception.photographs import jpeg, marked
from paddock_ros import topics
from paddock_ros.bus import Bus

_POLL_S, _WAIT_S = 0.005, 1.0
_QUALITY = 80
# A multipart stream would leave its last frame on the screen when the program or the Wi-Fi stops.
_PAGE = """<!doctype html><meta charset=utf-8><meta name=viewport content="width=device-width">
<title>Paddock's camera</title>
<body style="margin:0;background:#111;color:#eee;font:20px/2 sans-serif;text-align:center">
<div id=words></div>
<img id=view hidden style="width:100%;height:calc(100vh - 50px);object-fit:contain">
<script type=module>
for (let stamp = ""; ; ) try {
  const reply = await fetch(`frame.jpg?after=${stamp}`, {signal: AbortSignal.timeout(2000)});
  if (!reply.ok) throw await reply.text();
  const old = view.src;
  view.src = URL.createObjectURL(await reply.blob());
  URL.revokeObjectURL(old);
  stamp = reply.headers.get("Frame-Stamp");
  words.textContent = decodeURIComponent(reply.headers.get("Frame-Source"));
  view.hidden = false;
} catch (cause) {
  view.hidden = true;
  words.textContent = `No picture: ${cause instanceof Error ? "paddock does not answer" : cause}`;
  await new Promise((go) => setTimeout(go, 250));
}
</script>"""


class LiveView:
    """Frames are read only while someone looks, and each once for all who do."""

    def __init__(self, settings: Settings, bus: Bus, say: Say, is_simulated: bool) -> None:
        self._model = load_configured(settings.perception)
        self._confidence, self._say = settings.perception.confidence, say
        source = source_of(settings.camera)
        # `Path.is_file` raises for a name as long as a pipeline can be.
        self._is_video = not is_simulated and os.path.isfile(source)  # noqa: PTH113
        self._source = "Simulated camera" if is_simulated else f"Live: camera {source}"
        if self._is_video:
            self._source = f"Recorded: {os.path.basename(source)}"  # noqa: PTH119
        self._frozen_after_s = settings.camera.frozen_after_s
        self._frame: Frame | None = None
        self._trouble, self._told = "no frame has arrived", ""
        self._reading = ThreadPoolExecutor(1)
        self._read: tuple[float, Future[bytes]] | None = None
        self._read_cards(np.zeros((settings.camera.height, settings.camera.width, 3), np.uint8))
        bus.subscribe(topics.IMAGE, self._on_frame)
        bus.subscribe(topics.CAMERA_HEALTH, self._on_health)
        self.routes = [Route("/", self._page), Route("/frame.jpg", self._picture)]

    def _on_frame(self, frame: Frame) -> None:
        last = self._frame
        # A sensor has noise, so only a stuck driver or a closed shutter repeats a frame exactly.
        if self._is_video or not last or not np.array_equal(last.image, frame.image):
            self._frame = frame
            self._report("")
        elif frame.stamp_s - last.stamp_s > self._frozen_after_s:
            self._report("the camera repeats one frame; it is stuck or covered")

    def _on_health(self, health: Health) -> None:
        if not health.ok and (self._frame or health.reason != self._trouble):
            self._report(health.reason)

    def _report(self, trouble: str) -> None:
        if trouble != self._told:
            self._say(f"No picture: {trouble}" if trouble else "The picture is back.")
        self._trouble = self._told = trouble

    async def _page(self, _: Request) -> Response:
        return HTMLResponse(_PAGE)

    async def _picture(self, request: Request) -> Response:
        """The first that is not the one `after` which it is asked."""
        end_s = time.monotonic() + _WAIT_S
        while not self._trouble and time.monotonic() < end_s:
            frame, last = self._frame, self._read
            if frame and (not last or (last[1].done() and last[0] != frame.stamp_s)):
                self._read = frame.stamp_s, self._reading.submit(self._read_cards, frame.image)
            if self._read and str(self._read[0]) != request.query_params.get("after"):
                stamp_s, picture = self._read
                source = quote(self._source, errors="replace")
                headers = {"Frame-Stamp": str(stamp_s), "Frame-Source": source}
                return Response(await asyncio.wrap_future(picture), 200, headers, "image/jpeg")
            await asyncio.sleep(_POLL_S)
        return PlainTextResponse(self._trouble or f"no new frame for {_WAIT_S:g} s", 503)

    def _read_cards(self, image: Image) -> bytes:
        reading = read_photograph(self._model, image, self._confidence)
        sure = [card for card in reading.cards if card.confidence >= self._confidence]
        return jpeg(marked(image, sure, reading.answer), _QUALITY)
