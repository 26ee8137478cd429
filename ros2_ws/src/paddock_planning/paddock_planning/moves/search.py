"""One arena as the search for moves sees it, and the arrivals that a search finds."""

import math
from dataclasses import dataclass

import numpy as np

from paddock_core.arena.layout import MAX_OBSTACLES, SIDE_M, Obstacle
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import MoveCommand
from paddock_core.moves import KINDS, turn_radius_m
from paddock_core.settings import Settings
from paddock_planning.kernels import sweep
from paddock_planning.kernels.compiling import Floats, Ints
from paddock_planning.kernels.moves import spread
from paddock_planning.kernels.moves.risk import Camera, drifted
from paddock_planning.kernels.moves.spread import AMOUNT, CARD, COST, KIND, PARENT, RISK
from paddock_planning.task1.free_space import LEVELS, place_of
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.sight import framed_depths_m
from paddock_planning.task1.views import LEGAL

_MOST_NODES = 400_000
_MOST_ROOTS = 300
_WINDOW_S = 2.0
# Deviations of a car that is put down by hand, and of where one move ends.
_START_SD_M, _START_SD_DEG, _MOVE_SD_M = 0.008, 0.7, 0.003
_INSIDE_M, _INSIDE_DEG = 0.005, 0.5
"""A view keeps this far within each limit."""


@dataclass(frozen=True, slots=True)
class Grain:
    """How finely a search tells poses apart, and how often it samples a move."""

    cell_m: float
    headings: int
    sample_cm: int
    sample_deg: int


ROUGH = Grain(0.14, 16, 8, 10)
GRAINS = Grain(0.09, 24, 5, 6), Grain(0.05, 45, 3, 4), Grain(0.03, 72, 2, 3)
"""A finer one is for a card that the one before does not reach safely."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Arrivals:
    """Views of one card, the cheapest first, and the tree of moves that leads to them.

    The first nodes of the tree are the arrivals `before`.
    """

    card: int
    states: Floats
    nodes: Ints
    links: Ints
    before: "Arrivals | None"

    @property
    def cost_s(self) -> float:
        return float(self.states[0, COST])

    @property
    def risk_s(self) -> float:
        """The part of the cheapest one's cost that its last leg owes to the risk of drift."""
        return float(self.states[0, RISK])

    def legs(self) -> list[tuple[int, list[MoveCommand]]]:
        """Each card on the cheapest way here, with the moves to it."""
        legs, here, row = list[tuple[int, list[MoveCommand]]](), self, 0
        while here.before:
            moves, row = [], int(here.nodes[row])
            while (link := here.links[row].tolist())[PARENT] >= 0:
                moves += [MoveCommand(KINDS[link[KIND]], link[AMOUNT])] if link[AMOUNT] else []
                row = link[PARENT]
            legs.append((here.card, moves[::-1]))
            here = here.before
        return legs[::-1]


def empty_pool() -> spread.Pool:
    """Its cells are made anew for each search."""
    return spread.Pool(
        nodes=np.empty((_MOST_NODES, spread.COLUMNS)),
        links=np.empty((_MOST_NODES, spread.LINKS), np.int32),
        cells=np.empty((0, spread.KINDS + 1)),
        buckets=np.empty(spread.BUCKETS, np.int32),
        best_s=np.empty(MAX_OBSTACLES),
    )


class MoveSearch:
    """A card is known by its place among the `targets`."""

    def __init__(
        self, pool: spread.Pool, scene: Scene, targets: list[Obstacle], start: Pose
    ) -> None:
        self._pool, self._settings = pool, scene.settings
        self.field, self._camera = _field(scene, start), _camera(scene, targets)
        drift = drifted((0, 0, 0, 0), *start.point, math.radians(_START_SD_DEG), _START_SD_M)
        none = np.empty(0, np.int32)
        states = np.array([(*place_of(start), 0.0, 0.0, *drift)])
        self.start = Arrivals(card=-1, states=states, nodes=none, links=none, before=None)

    def reach(self, roots: Arrivals, cards: list[int], grain: Grain) -> dict[int, Arrivals]:
        """The arrivals at each of these cards that has any."""
        rules, count = _rules(self._settings, self.field, grain), len(roots.states)
        cells = np.full((rules.side**2 * rules.headings, spread.KINDS + 1), np.inf)
        pool = self._pool._replace(cells=cells)
        pool.nodes[:count] = roots.states
        pool.nodes[:count, COST] -= roots.cost_s
        pool.nodes[:count, RISK] = 0.0
        pool.buckets.fill(-1)
        pool.best_s.fill(np.inf)
        wanted = sum(1 << card for card in cards)
        size = spread.spread(
            self.field, rules, self._camera, pool, count, wanted, roots is self.start
        )
        links, found = pool.links[:size, : CARD + 1].copy(), {}
        arrived = np.flatnonzero(links[:, CARD] >= 0).astype(np.int32)
        arrived = arrived[np.argsort(pool.nodes[arrived, COST], kind="stable")]
        for card in cards:
            near = pool.nodes[arrived, COST] <= pool.best_s[card] + rules.window_s
            nodes = arrived[near & (links[arrived, CARD] == card)][:_MOST_ROOTS]
            if len(nodes):
                states = pool.nodes[nodes]
                states[:, COST] += roots.cost_s
                found[card] = Arrivals(
                    card=card, states=states, nodes=nodes, links=links, before=roots
                )
        return found


def _field(scene: Scene, start: Pose) -> sweep.Field:
    """The rules give way to a start that breaks them. The search keeps the lane itself."""
    vehicle, planner = scene.settings.vehicle, scene.settings.planner
    blocks, reaches_m = len(scene.blocks), np.array(vehicle.corners(start))
    field = sweep.Field(
        blocks=scene.blocks,
        low_m=min(-float(planner.overhang_m), float(reaches_m.min()) - 3 * sweep.SKIN_M),
        high_m=max(SIDE_M + planner.overhang_m, float(reaches_m.max()) + 3 * sweep.SKIN_M),
        nose_m=float(vehicle.nose_m),
        tail_m=float(vehicle.tail_m),
        half_width_m=vehicle.width_m / 2,
        margin_m=planner.clearance_m / (1 << LEVELS[-1]),
        lane_m=0.0,
        half_lane_m=0.0,
        lane_gear=0.0,
        curvature=1 / turn_radius_m(scene.settings),
        least_piece_m=0.0,
        origin=place_of(start)[:2],
        excused=np.full(blocks + 4, math.inf),
    )
    rooms_m = np.empty(blocks + 4)
    sweep.measure_room(field, place_of(start), rooms_m)
    for obstacle, room_m in zip(scene.squares, rooms_m.tolist(), strict=False):
        if room_m <= 0:
            raise InputError(f"at its start the car touches obstacle {obstacle}")
        field = field._replace(margin_m=min(field.margin_m, room_m / 2))
    return field


def _camera(scene: Scene, targets: list[Obstacle]) -> Camera:
    faces = [target.face_pose(target.face) for target in targets]
    cards = [(*face.point, math.cos(face.yaw), math.sin(face.yaw)) for face in faces]
    mount, depths_m = scene.mount, framed_depths_m(scene, LEGAL.near_m - LEGAL.seen_m, 1.0)
    return Camera(
        cards=np.array(cards, np.float64).reshape(-1, 4),
        ahead_m=float(mount.ahead_m),
        left_m=float(mount.left_m),
        pan_cos=math.cos(mount.yaw_rad),
        pan_sin=math.sin(mount.yaw_rad),
        near_m=LEGAL.near_m + _INSIDE_M,
        far_m=LEGAL.far_m - _INSIDE_M,
        least_depth_m=float(depths_m.min(initial=math.inf)),
        most_depth_m=float(depths_m.max(initial=0.0)),
        slant_rad=math.radians(LEGAL.off_normal_deg - _INSIDE_DEG),
        squint=math.tan(math.radians(LEGAL.off_axis_deg - _INSIDE_DEG)),
        spread=math.tan(math.radians(scene.settings.camera.upright_across_deg / 2)),
        seen_m=LEGAL.seen_m,
    )


def _rules(settings: Settings, field: sweep.Field, grain: Grain) -> spread.Rules:
    moves, vehicle = settings.moves, settings.vehicle
    sample_cm = _sample(min(grain.sample_cm, moves.longest_cm), moves.step_cm)
    sample_deg = _sample(min(grain.sample_deg, moves.largest_deg), moves.step_deg)
    # Where turns come in large steps there are few headings, which leaves time for finer cells.
    headings = min(grain.headings, 360 // math.gcd(moves.step_deg, 360))
    cell_m = grain.cell_m * math.sqrt(headings / grain.headings)
    sample_cm = min(sample_cm, _sample(max(round(70 * cell_m), 1), moves.step_cm))
    return spread.Rules(
        sample_cm=sample_cm,
        sample_deg=sample_deg,
        step_cm=max(sample_cm, moves.step_cm),
        step_deg=max(sample_deg, moves.step_deg),
        most_cm=moves.longest_cm,
        most_deg=moves.largest_deg,
        cell_m=cell_m,
        side=math.ceil((field.high_m - field.low_m) / cell_m),
        headings=headings,
        straight_mps=float(vehicle.top_speed_mps),
        turn_mps=float(vehicle.speed_limit_mps(field.curvature)),
        stop_s=float(moves.stop_s),
        window_s=_WINDOW_S,
        turn_sd_rad=math.radians(moves.turn_error_deg),
        move_sd_m=_MOVE_SD_M,
        lane_m=float(settings.planner.clear_ahead_m),
        half_lane_m=settings.planner.lane_width_m / 2,
    )


def _sample(most: int, step: int) -> int:
    """The largest multiple or divisor of the step, up to `most`."""
    return next(n for n in range(most, 0, -1) if n % step == 0 or step % n == 0)
