"""Answers a team's request for a move list."""

from dataclasses import dataclass, replace
from typing import Any

from paddock_cli.serving.run_cards import Continuation
from paddock_core.arena.layout import Arena, Obstacle
from paddock_core.arena.layout_file import LayoutRequest, parse_request
from paddock_core.arena.layout_rules import checked_arena
from paddock_core.arena.start import cell_of, task1_start
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.text_file import decode_text
from paddock_perception.detector.nearest_card import Aim
from paddock_planning.moves.planner import MovePlanner, Stop, card_in_frame


@dataclass(frozen=True, slots=True)
class PathAnswer:
    data: dict[str, Any]
    visits: frozenset[int]
    continuation: Continuation
    aims: dict[str, Aim]
    """Where each obstacle's card will be in its picture."""


@dataclass(frozen=True, slots=True)
class _Run:
    arena: Arena
    start: Pose
    stops: tuple[Stop, ...]
    """Of its latest plan."""


class PathPlanner:
    """For one thread at a time. It remembers the last plan, from which a retry goes on."""

    def __init__(self, settings: Settings) -> None:
        self._vehicle, self._start = settings.vehicle, task1_start(settings)
        self._settings, self._planner = settings, MovePlanner(settings)
        self._planner.warm_up()
        self._run: _Run | None = None

    def answer(self, body: bytes) -> PathAnswer:
        request = parse_request(_text(body), self._vehicle)
        continuation = self._continuation(request)
        if self._run and continuation is Continuation.RETRY:
            request = self._resumed(request, self._run)
        start = request.start or self._start
        arena = checked_arena(request.obstacles, self._vehicle, start)
        found = self._planner.plan(arena, start, request.skipped)
        run = (
            self._run
            if self._run and continuation is not Continuation.NONE
            else _Run(arena, start, ())
        )
        self._run = replace(run, stops=found.stops)
        data = {
            "commands": found.commands,
            "path": found.cells(self._vehicle),
            "distance": round(found.distance_m, 4),
            "radius_m": round(found.radius_m, 6),
            "unreachable": [{"id": u.obstacle, "reason": u.reason} for u in found.unreachable],
            "notes": [*request.notes, *found.warnings],
        }
        visits = frozenset(obstacle.id for obstacle in arena.obstacles) - request.skipped
        views = (leg.view for leg in found.plan.legs)
        aims = {
            str(v.obstacle): Aim(*card_in_frame(self._settings, arena.obstacle(v.obstacle), v.pose))
            for v in views
        }
        return PathAnswer(data, visits, continuation, aims)

    def _continuation(self, request: LayoutRequest) -> Continuation:
        run, start = self._run, request.start or self._start
        if not run or not {*map(_block, request.obstacles)} <= {*map(_block, run.arena.obstacles)}:
            return Continuation.NONE
        if start == run.start:
            # A run that comes back to its first cell is rarer than a program that always retries.
            return Continuation.RETRY if request.retrying and request.skipped else Continuation.NONE
        return Continuation.RETRY if request.retrying else Continuation.REST

    def _resumed(self, request: LayoutRequest, run: _Run) -> LayoutRequest:
        """A retry hands back a place of `path`, which is up to 7 cm and 45° from the car."""
        cell = request.start and cell_of(request.start, self._vehicle)
        poses = [stop.pose for stop in run.stops if cell_of(stop.pose, self._vehicle) == cell]
        if not poses:
            return request
        notes = ["the retry starts exactly where the last plan put the car in that cell"]
        # Programs list only the blocks that they have photographed.
        listed = {obstacle.id for obstacle in request.obstacles}
        others = [obstacle for obstacle in run.arena.obstacles if obstacle.id not in listed]
        notes += [f"obstacle {o.id} is not listed again, but is still avoided" for o in others]
        return replace(
            request,
            obstacles=(*request.obstacles, *others),
            skipped=request.skipped | {obstacle.id for obstacle in others},
            start=poses[-1],
            notes=(*request.notes, *notes),
        )


def _block(obstacle: Obstacle) -> tuple[int, int, int]:
    return obstacle.id, obstacle.x, obstacle.y


def _text(body: bytes) -> str:
    if not body.strip():
        raise InputError('the body is empty; send {"obstacles": [{"id", "x", "y", "d"}]} as JSON')
    return decode_text(body)
