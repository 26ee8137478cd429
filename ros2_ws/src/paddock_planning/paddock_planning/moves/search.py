"""One arena as the search for moves sees it, and the arrivals that a search finds."""

import math
from dataclasses import dataclass

import numpy as np

from paddock_core.arena.layout import MAX_OBSTACLES, SIDE_M, Obstacle
from paddock_core.arena.start import outside_m
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.motion import MoveCommand
from paddock_core.moves import KINDS, arc_of, turn_radius_m
from paddock_core.settings import Settings
from paddock_planning.kernels import sweep
from paddock_planning.kernels.compiling import Floats, Ints
from paddock_planning.kernels.moves import spread
from paddock_planning.kernels.moves.risk import Camera, first_drift
from paddock_planning.kernels.moves.spread import AMOUNT, CARD, COST, KIND, PARENT, RISK
from paddock_planning.task1.free_space import LEVELS, place_of
from paddock_planning.task1.scene import Scene
from paddock_planning.task1.sight import framed_depths_m
from paddock_planning.task1.views import LEGAL

_MOST_NODES = 400_000
_MOST_ROOTS = 300
_MOST_OUTSIDE_M = 0.5
_POCKET_NODES, _POCKET_REACH_M = 20_000, 0.15
# Deviations of a car that is put down by hand, and of where one move ends.
_START_SD_M, _START_SD_DEG, _MOVE_SD_M = 0.008, 0.7, 0.003
_INSIDE_M, _INSIDE_DEG = 0.004, 0.1
"""A view keeps this far within each limit."""


@dataclass(frozen=True, slots=True)
class Grain:
    """How finely a search tells poses apart, and how often it samples a move."""

    cell_m: float
    headings: int
    sample_cm: int
    sample_deg: int
    window_s: float = 2.0
    """Arrivals that cost this much more than the best are kept, for the next leg's sake."""


ROUGH = Grain(0.15, 15, 10, 12, window_s=0.0)
GRAINS = Grain(0.09, 24, 5, 6), Grain(0.05, 45, 3, 4), Grain(0.03, 72, 2, 3)
"""A finer one is for a card that the one before does not reach."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FoundLeg:
    """`risk_s` is the part of its cost that is owed to drift."""

    card: int
    moves: tuple[MoveCommand, ...]
    risk_s: float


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

    def legs(self) -> list[FoundLeg]:
        """Of the cheapest way here."""
        legs, here, row = list[FoundLeg](), self, 0
        while here.before:
            moves, risk_s, row = list[MoveCommand](), here.states[row, RISK], int(here.nodes[row])
            while (link := here.links[row].tolist())[PARENT] >= 0:
                moves += [MoveCommand(KINDS[link[KIND]], link[AMOUNT])] if link[AMOUNT] else []
                row = link[PARENT]
            legs.append(FoundLeg(card=here.card, moves=tuple(moves[::-1]), risk_s=risk_s))
            here = here.before
        return legs[::-1]


def empty_pool() -> spread.Pool:
    """Its cells are made anew for each search."""
    return spread.Pool(
        nodes=np.empty((_MOST_NODES, spread.COLUMNS)),
        links=np.empty((_MOST_NODES, spread.LINKS), np.int32),
        cells=np.empty((0, spread.KINDS + 1), np.float32),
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
        drift = first_drift(*start.point, math.radians(_START_SD_DEG), _START_SD_M)
        none = np.empty(0, np.int32)
        states = np.array([(*place_of(start), 0.0, 0.0, *drift)])
        self.start = Arrivals(card=-1, states=states, nodes=none, links=none, before=None)

    def reach(self, roots: Arrivals, cards: list[int], grain: Grain) -> dict[int, Arrivals]:
        """The arrivals at each of these cards that has any."""
        if not cards:
            return {}
        pool, states = self._pool, roots.states.copy()
        states[:, COST], states[:, RISK] = states[:, COST] - roots.cost_s, 0.0
        size = self._spread(pool, states, cards, grain, may_stay=roots is self.start)
        links, found = pool.links[:size, : CARD + 1].copy(), {}
        arrived = np.flatnonzero(links[:, CARD] >= 0).astype(np.int32)
        arrived = arrived[np.argsort(pool.nodes[arrived, COST], kind="stable")]
        for card in cards:
            near = pool.nodes[arrived, COST] <= pool.best_s[card] + grain.window_s
            nodes = arrived[near & (links[arrived, CARD] == card)][:_MOST_ROOTS]
            if len(nodes):
                states = pool.nodes[nodes]
                states[:, COST] += roots.cost_s
                found[card] = Arrivals(
                    card=card, states=states, nodes=nodes, links=links, before=roots
                )
        return found

    def is_shut_in(self, places: Floats) -> bool:
        """Whether the moves from these places soon run out, far from the start.

        Each move can be driven in reverse, so then none leads there. That is much quicker to learn
        than by a search from the start, which would fill the arena.
        """
        states = np.repeat(self.start.states, len(places), axis=0)
        states[:, :COST] = places
        pool = self._pool._replace(nodes=self._pool.nodes[: _POCKET_NODES + spread.SPARE_NODES])
        size = self._spread(pool, states, [], GRAINS[-1], may_stay=False)
        away_m = np.hypot(*(pool.nodes[:size, :2] - self.start.states[0, :2]).T)
        return size < _POCKET_NODES and bool(away_m.min() > _POCKET_REACH_M)

    def _spread(
        self, pool: spread.Pool, roots: Floats, cards: list[int], grain: Grain, may_stay: bool
    ) -> int:
        rules, wanted = _rules(self._settings, self.field, grain), sum(1 << card for card in cards)
        cells = np.full((rules.side**2 * rules.headings, spread.KINDS + 1), np.inf, np.float32)
        pool.nodes[: len(roots)] = roots
        pool.buckets.fill(-1)
        pool.best_s.fill(np.inf)
        pool = pool._replace(cells=cells)
        return spread.spread(self.field, rules, self._camera, pool, len(roots), wanted, may_stay)


def _field(scene: Scene, start: Pose) -> sweep.Field:
    """The rules give way to a start that breaks them. The search keeps the lane itself."""
    vehicle, planner = scene.settings.vehicle, scene.settings.planner
    if (over_m := outside_m(start, vehicle, (0.0, 0.0, SIDE_M, SIDE_M))) > _MOST_OUTSIDE_M:
        raise InputError(f"at its start the car is {over_m:.2f} m outside the arena")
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
    moves = settings.moves
    # Where turns come in large steps there are few headings, which leaves time for finer cells.
    headings = min(grain.headings, 360 // math.gcd(moves.step_deg, 360))
    scale = math.sqrt(headings / grain.headings)
    straight = max(round(scale * grain.sample_cm), 1), moves.step_cm, moves.longest_cm
    turn = grain.sample_deg, moves.step_deg, moves.largest_deg
    return spread.Rules(
        samples=tuple(_sample(settings, k, *(straight if "C" in k else turn)) for k in KINDS),
        cells_a_metre=1 / (scale * grain.cell_m),
        side=math.ceil((field.high_m - field.low_m) / (scale * grain.cell_m)),
        headings=headings,
        is_thorough=grain is not ROUGH,
        top_mps=float(settings.vehicle.top_speed_mps),
        stop_s=float(moves.stop_s),
        window_s=grain.window_s,
        move_sd_m=_MOVE_SD_M,
        lane_m=float(settings.planner.clear_ahead_m),
        half_lane_m=settings.planner.lane_width_m / 2,
    )


def _sample(settings: Settings, kind: str, apart: int, step: int, most: int) -> spread.Sample:
    """Samples are a multiple or a divisor of the `step` apart, and no further than `apart`."""
    amount = next(n for n in range(min(apart, most), 0, -1) if not (n % step and step % n))
    arc, vehicle = arc_of(MoveCommand(kind, amount), turn_radius_m(settings)), settings.vehicle
    turn_rad = arc.length_m * arc.curvature
    # Two bodies in line that overlap cover all that lies between them.
    swept_m = max(abs(arc.length_m) - vehicle.length_m, 0.0)
    if arc.curvature:
        corners = vehicle.corners(Pose())
        swept_m = abs(turn_rad) * max(math.dist(at, (0, 1 / arc.curvature)) for at in corners)
    return spread.Sample(
        amount=amount,
        step=max(amount, step),
        most=most,
        length_m=arc.length_m,
        curvature=arc.curvature,
        chord_m=2 * math.sin(turn_rad / 2) / arc.curvature if arc.curvature else arc.length_m,
        half_cos=math.cos(turn_rad / 2),
        half_sin=math.sin(turn_rad / 2),
        time_s=abs(arc.length_m) / vehicle.speed_limit_mps(arc.curvature),
        swept_m=swept_m,
        bulge_m=swept_m * abs(turn_rad) / 8,
        turn_sd_rad=math.radians(settings.moves.turn_error_deg) * float(np.sign(turn_rad)),
    )
