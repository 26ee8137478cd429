"""Plans a list of whole moves, with a photograph of each card."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.layout_file import DIRECTIONS
from paddock_core.arena.plan import Leg, Plan, PlanRequest, Unreachable, View
from paddock_core.arena.start import cell_of
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose
from paddock_core.moves import arc_of, spell_move, spell_snap, turn_radius_m
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_planning.clearance import gaps_m, samples
from paddock_planning.kernels import sweep
from paddock_planning.kernels.compiling import Floats
from paddock_planning.moves.search import MoveSearch, empty_pool
from paddock_planning.moves.tour import cheapest_tour
from paddock_planning.task1.checks import check_request
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.views import LEGAL, candidate_places, frames_a_card

_D_OF = {face: d for d, face in DIRECTIONS.items()}
_WARN_S = 8.0


@dataclass(frozen=True, slots=True)
class Stop:
    """Where the rear axle rests, and the obstacle that is photographed from there."""

    pose: Pose
    obstacle: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class MoveList:
    """The `plan` has an arc for each move. `warnings` name the legs that drift may well spoil."""

    commands: tuple[str, ...]
    start: Pose
    plan: Plan
    radius_m: float
    warnings: tuple[str, ...]

    @property
    def unreachable(self) -> tuple[Unreachable, ...]:
        return self.plan.unreachable

    @property
    def distance_m(self) -> float:
        return self.plan.length_m

    @property
    def path(self) -> DrivePath:
        return DrivePath(self.start, tuple(arc for leg in self.plan.legs for arc in leg.path.arcs))

    @property
    def stops(self) -> tuple[Stop, ...]:
        """The start, and then the place after each move."""
        ends = accumulate(len(leg.path.arcs) for leg in self.plan.legs)
        seen = {end: leg.view.obstacle for end, leg in zip(ends, self.plan.legs, strict=True)}
        poses = accumulate(self.path.arcs, _after, initial=self.start)
        return tuple(Stop(pose, seen.get(number)) for number, pose in enumerate(poses))

    def cells(self, vehicle: Vehicle) -> list[dict[str, int]]:
        """The stops as teams' programs take them."""
        cells = []
        for stop in self.stops:
            x, y, facing = cell_of(stop.pose, vehicle)
            seen = -1 if stop.obstacle is None else stop.obstacle
            cells.append({"x": x, "y": y, "d": _D_OF[facing], "s": seen})
        return cells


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
        # That setting is the other planner's, and at 1 it would leave only the head-on view.
        settings = replace(self._settings, planner=replace(self._settings.planner, vantages=2))
        scene, radius_m = Scene.of(arena, settings), turn_radius_m(settings)
        targets = [obstacle for obstacle in arena.obstacles if obstacle.id not in skipped]
        search = MoveSearch(self._pool, scene, targets, start)
        sighted = [candidate_places(scene, target.id, target.face, LEGAL) for target in targets]
        views = [_standing(search.field, places) for places in sighted]
        end = cheapest_tour(search, {card: at for card, at in enumerate(views) if len(at)})

        legs, commands, warnings, here = list[Leg](), list[str](), list[str](), start
        for found in end.legs():
            path = DrivePath(here, tuple(arc_of(move, radius_m) for move in found.moves))
            target, here = targets[found.card], path.end
            legs.append(leg := _leg(scene, target, path))
            commands += [spell_move(move, settings.moves) for move in found.moves]
            commands.append(spell_snap(target.id, _side(settings, target, here), settings.moves))
            if found.risk_s > _WARN_S:
                warnings.append(
                    f"the way to obstacle {target.id} is tight, and a car that has drifted may "
                    f"touch a block or miss the card; its least gap is {leg.clearance_m:.2f} m"
                )
        seen = {leg.view.obstacle for leg in legs}
        unreachable = tuple(
            Unreachable(target.id, _reason(scene, target, len(seen_from), len(standing)))
            for target, seen_from, standing in zip(targets, sighted, views, strict=True)
            if target.id not in seen
        )
        return MoveList(
            commands=(*commands, settings.moves.finish),
            start=start,
            plan=Plan(tuple(legs), unreachable),
            radius_m=radius_m,
            warnings=tuple(warnings),
        )


def _leg(scene: Scene, target: Obstacle, path: DrivePath) -> Leg:
    vehicle, stop_s = scene.settings.vehicle, scene.settings.moves.stop_s
    times_s = (stop_s + abs(a.length_m) / vehicle.speed_limit_mps(a.curvature) for a in path.arcs)
    blocks = np.array([obstacle.bounds for obstacle in scene.arena.obstacles])
    gap_m = float(gaps_m(samples(path), blocks, vehicle).min())
    return Leg(View(target.id, target.face, path.end), path, sum(times_s), round(gap_m, 3))


def _standing(field: sweep.Field, places: Floats) -> Floats:
    slacks_m = np.empty(len(places))
    sweep.measure_slack(field, places, slacks_m)
    return places[slacks_m >= 0]


def _reason(scene: Scene, target: Obstacle, sighted: int, standing: int) -> str:
    """By the counts of views that show the card, and of those at which the car has room."""
    face = f"face {target.face.value}"
    if standing:
        return f"no free moves lead to a view of {face}"
    if sighted:
        return f"the car has no room to stand in front of {face}"
    if frames_a_card(scene, LEGAL):
        return f"another obstacle hides {face}"
    return "as the camera is mounted, a card is outside its picture"


def card_in_frame(settings: Settings, target: Obstacle, car: Pose) -> tuple[float, float]:
    """The card's middle from the left edge, and its height, both in widths of the frame."""
    camera = CameraMount.of(settings).in_plan(car)
    depth_m, left_m = camera.to_local(*target.face_pose(target.face).point)
    width_m = 2 * depth_m * math.tan(math.radians(settings.camera.upright_across_deg / 2))
    return 0.5 - left_m / width_m, CARD_SIDE_M / width_m


def _side(settings: Settings, target: Obstacle, car: Pose) -> str:
    across, _ = card_in_frame(settings, target, car)
    return "L" if across < 1 / 3 else "R" if across > 2 / 3 else "C"
