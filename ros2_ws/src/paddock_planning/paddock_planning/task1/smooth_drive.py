"""One smooth drive, on which the cards are read from afar and on the move."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, product

import numpy as np

from paddock_core.arena.plan import Leg, PlanRequest, View, Visit
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_planning.kernels.compiling import Floats, Ints
from paddock_planning.kernels.drive_time import speed_limit
from paddock_planning.kernels.smooth import beam, lattice
from paddock_planning.kernels.smooth.lattice import CELL_M, DEAREST, HEADINGS, POSES, Lattice
from paddock_planning.kernels.smooth.reading import MOST_CARDS
from paddock_planning.task1.free_space import FreeSpace, place_of, rows_of
from paddock_planning.task1.sight import TRIES, sight_of
from paddock_planning.workspace import Workspace

_STEP_M, _BENDS = 0.1, (0.0, 0.5, -0.5, 1.0, -1.0)
_WIDTH, _MOST_STEPS = 300, 120
_RANKS, _SLOTS = 300, 1 << 14
_SNUG_M = 0.02
# What the lattice takes for all that it leaves out: speeding up, steering, and watching a card.
_STRAIGHT_SHARE, _TURN_SHARE, _CUSP_S, _READ_S = 0.7, 0.9, 0.6, 0.3
_TICKS_A_TURN = 4


class SmoothDrive:
    def __init__(self, workspace: Workspace) -> None:
        settings, self._timing = workspace.settings, workspace.timing
        curvature = settings.vehicle.max_curvature / settings.planner.radius_factor
        turn_m = math.tau / HEADINGS / curvature
        turn_s = turn_m / (_TURN_SHARE * speed_limit(self._timing, curvature))
        self._tick_s = turn_s / _TICKS_A_TURN
        self._moves = _moves(curvature, _STRAIGHT_SHARE * self._timing.top_mps * self._tick_s)
        self._ticks = np.empty(2 * POSES << MOST_CARDS, np.uint8)
        steps = _steps(curvature)
        rows = _WIDTH * (_MOST_STEPS + len(steps))
        self._beam = beam.Beam(
            nodes=np.zeros((rows, beam.NUMBERS)),
            links=np.zeros((rows, beam.LINKS), np.int64),
            steps=steps,
            order=np.zeros(_WIDTH * len(steps), np.int32),
            tally=np.zeros(_RANKS, np.int32),
            taken=np.zeros(_SLOTS, np.int32),
            width=_WIDTH,
            read_s=float(settings.planner.read_s),
        )

    def legs(self, space: FreeSpace, request: PlanRequest) -> list[Leg]:
        """For the visits that it can serve.

        It serves none while there are too many, or while a card's face is not known or it has been
        missed too often: views at rest then put those in their best order.
        """
        visits, misses = request.visits, Counter(view.obstacle for view in request.spent)
        if not 0 < len(visits) <= MOST_CARDS or any(
            len(visit.faces) != 1 or misses[visit.obstacle] >= TRIES for visit in visits
        ):
            return []
        # In a run the lookout watches over a narrow gap, and slows the car there.
        level = int(space.scene.live)
        sight, field = sight_of(space.scene, visits, misses), space.field(level)
        guide, times_s = self._lattice(1 << len(visits)), np.empty(len(visits))
        lattice.fill(guide, field, _SNUG_M, sight)
        lattice.time_each(guide, space.start, times_s)
        unread = sum(1 << card for card in np.flatnonzero(np.isfinite(times_s)).tolist())
        if not unread:
            return []
        entry = float(request.speed_mps), float(request.curvature)
        beam.plant(self._beam, space.start, entry, unread)
        rows = [beam.search(self._beam, guide, field, self._timing, sight, space.given_up_m(level))]
        while rows[-1] > 0:
            rows.append(int(self._beam.links[rows[-1], beam.PARENT]))
        return list(self._cut(space, level, visits, rows[::-1]))

    def _lattice(self, sets: int) -> Lattice:
        return Lattice(
            ticks=self._ticks[: 2 * POSES * sets].reshape(-1, sets),
            trial=np.empty(sets, np.uint8),
            reads=np.empty(POSES, np.int32),
            changed=np.empty(POSES, np.int32),
            moves=self._moves,
            cusp_ticks=min(round(_CUSP_S / self._tick_s), DEAREST),
            read_ticks=min(round(_READ_S / self._tick_s), DEAREST),
            tick_s=self._tick_s,
        )

    def _cut(
        self, space: FreeSpace, level: int, visits: Sequence[Visit], rows: list[int]
    ) -> Iterator[Leg]:
        """A leg ends where its card has been in view for long enough."""
        nodes, links = self._beam.nodes, self._beam.links
        start, arcs, since_s = Pose(*space.start), list[Arc](), 0.0
        for before, row in pairwise(rows):
            step = Arc(*self._beam.steps[links[row, beam.STEP], :2].tolist())
            unread, at_cusp, left = links[before, beam.UNREAD], *links[row, beam.UNREADS]
            for driven, read, at in ((), unread ^ at_cusp, before), ((step,), at_cusp ^ left, row):
                arcs += driven
                for visit in (visit for card, visit in enumerate(visits) if read >> card & 1):
                    path, time_s = DrivePath(start, _merged(arcs)), float(nodes[at, beam.TIME])
                    roomy = space.is_free(0, place_of(start), rows_of(path.arcs), leaving=True)
                    clearance_m = space.clearance_m(place_of(start), 0 if roomy else level)
                    view = View(visit.obstacle, visit.faces[0], path.end)
                    yield Leg(view, path, time_s - since_s, clearance_m, passing=True)
                    start, arcs, since_s = view.pose, [], time_s


def _merged(arcs: list[Arc]) -> tuple[Arc, ...]:
    runs = groupby(arcs, lambda arc: (arc.gear, arc.curvature))
    return tuple(Arc(sum(arc.length_m for arc in run), bend) for (_, bend), run in runs)


def _steps(curvature: float) -> Floats:
    rows = []
    for length_m, share in product((_STEP_M, -_STEP_M), _BENDS):
        end = Pose().advance(length_m, share * curvature)
        rows.append((length_m, share * curvature, *end.point, math.cos(end.yaw), math.sin(end.yaw)))
    return np.array(rows)


def _moves(curvature: float, straight_m_a_tick: float) -> Ints:
    """A straight is as long as it takes to end near a cell's middle."""
    moves = np.empty((2, HEADINGS, 3, 4), np.int32)
    turn_m = math.tau / HEADINGS / curvature
    for gear, heading, side in product((0, 1), range(HEADINGS), (0, 1, -1)):
        straight_m, way = CELL_M * math.sqrt((1, 5, 2, 5)[heading % 4]), 1 - 2 * gear
        start = Pose(yaw=heading * math.tau / HEADINGS)
        end = start.advance(way * (turn_m if side else straight_m), side * curvature)
        ticks = _TICKS_A_TURN if side else round(straight_m / straight_m_a_tick)
        cells = round(end.x / CELL_M), round(end.y / CELL_M)
        turned = (heading + way * side) % HEADINGS
        moves[gear, heading, side] = *cells, turned, min(max(ticks, 1), DEAREST)
    return moves
