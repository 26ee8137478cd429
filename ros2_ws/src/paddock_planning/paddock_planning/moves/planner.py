"""Plans a list of whole moves, with a photograph of each card."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.plan import PlanRequest, Unreachable, View
from paddock_core.geometry import Pose
from paddock_core.motion import MoveCommand
from paddock_core.moves import arc_of, spell_move, spell_snap, turn_radius_m
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_planning.kernels import sweep
from paddock_planning.moves.search import MoveSearch, empty_pool
from paddock_planning.moves.tour import cheapest_tour
from paddock_planning.task1.checks import check_request
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.views import LEGAL, candidate_places, frames_a_card


@dataclass(frozen=True, slots=True)
class Stop:
    """Where the rear axle rests, and the obstacle that is photographed from there."""

    pose: Pose
    obstacle: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveLeg:
    """The moves to one view, with an arc for each. `side` is the card's third of the frame."""

    view: View
    moves: tuple[MoveCommand, ...]
    path: DrivePath
    side: str


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveList:
    commands: tuple[str, ...]
    start: Pose
    legs: tuple[MoveLeg, ...]
    radius_m: float
    unreachable: tuple[Unreachable, ...]

    @property
    def path(self) -> DrivePath:
        return DrivePath(self.start, tuple(arc for leg in self.legs for arc in leg.path.arcs))

    @property
    def distance_m(self) -> float:
        return self.path.length_m

    @property
    def stops(self) -> tuple[Stop, ...]:
        """The start, and then the place after each move."""
        ends = accumulate(len(leg.moves) for leg in self.legs)
        seen = {end: leg.view.obstacle for end, leg in zip(ends, self.legs, strict=True)}
        poses = accumulate(self.path.arcs, _after, initial=self.start)
        return tuple(Stop(pose, seen.get(number)) for number, pose in enumerate(poses))


def _after(pose: Pose, arc: Arc) -> Pose:
    return pose.advance(arc.length_m, arc.curvature)


class MovePlanner:
    """It works in arrays of its own, so only one thread may use it at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._pool = settings, empty_pool()

    def warm_up(self) -> None:
        """Compile the kernels, or load them from the cache."""
        MovePlanner(Settings()).plan(Arena((Obstacle(1, 2, 8, Face.S),)), START)

    def plan(self, arena: Arena, start: Pose, skipped: frozenset[int] = frozenset()) -> MoveList:
        """`skipped` obstacles are avoided, but not visited. `start` is the rear axle's pose."""
        check_request(PlanRequest.of_all(arena, start))
        scene, spelling = Scene.of(arena, self._settings), self._settings.moves
        targets = [obstacle for obstacle in arena.obstacles if obstacle.id not in skipped]
        search, radius_m = (
            MoveSearch(self._pool, scene, targets, start),
            turn_radius_m(scene.settings),
        )
        reasons = [_why_no_view(scene, search.field, target) for target in targets]
        end = cheapest_tour(search, [card for card, reason in enumerate(reasons) if not reason])

        legs, commands, here = list[MoveLeg](), list[str](), start
        for card, moves in end.legs():
            path = DrivePath(here, tuple(arc_of(move, radius_m) for move in moves))
            target, here = targets[card], path.end
            side, view = _side(scene, target, here), View(target.id, target.face, here)
            legs.append(MoveLeg(view=view, moves=tuple(moves), path=path, side=side))
            commands += [spell_move(move, spelling) for move in moves]
            commands.append(spell_snap(target.id, side, spelling))
        seen = {leg.view.obstacle for leg in legs}
        return MoveList(
            commands=(*commands, spelling.finish),
            start=start,
            legs=tuple(legs),
            radius_m=radius_m,
            unreachable=tuple(
                Unreachable(o.id, reason or f"no free moves lead to a view of face {o.face.value}")
                for o, reason in zip(targets, reasons, strict=True)
                if o.id not in seen
            ),
        )


def _why_no_view(scene: Scene, field: sweep.Field, target: Obstacle) -> str:
    """Empty if the car could stand at a view of the card."""
    places = candidate_places(scene, target.id, target.face, LEGAL)
    if not len(places):
        if frames_a_card(scene, LEGAL):
            return f"another obstacle hides face {target.face.value}"
        return "as the camera is mounted, a card is outside its picture"
    slacks_m = np.empty(len(places))
    sweep.measure_slack(field, places, slacks_m)
    if (slacks_m < 0).all():
        return f"the car has no room to stand in front of face {target.face.value}"
    return ""


def _side(scene: Scene, target: Obstacle, car: Pose) -> str:
    depth_m, left_m = scene.mount.in_plan(car).to_local(*target.face_pose(target.face).point)
    third_m = depth_m * math.tan(math.radians(scene.settings.camera.upright_across_deg / 2)) / 3
    return "L" if left_m > third_m else "R" if left_m < -third_m else "C"
