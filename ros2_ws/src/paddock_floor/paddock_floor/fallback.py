"""Where a robot parks, unreserved, when it cannot have its stop."""

import math
from collections.abc import Callable, Sequence

from paddock_core.geometry import Point, Pose, clamp
from paddock_core.site.floor import ClaimPhase, FloorDevice, FloorLayout
from paddock_floor.resources import canonical, fold

_AWAY_M, _ROOM_M = 1.0, 0.7
_TURNS_RAD = tuple(map(math.radians, (0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180)))


def fallback_spots(
    target: Point,
    next_target: Point | None,
    here: Point,
    peers: Sequence[FloorDevice],
    layout: FloorLayout,
    drivable: Callable[[Point], bool] = lambda _: True,
) -> list[Point]:
    """Spots `_AWAY_M` from the target, best first. The last lies towards `here`, come what may.

    The others keep `_ROOM_M` from every peer, from every other claimed place, and from the way out
    of whoever is on the target.
    """
    homeward = _bearing(target, here)
    onward = homeward if next_target in (None, target) else _bearing(target, next_target or here)
    # Turning to its own side first spares the robot a trip round the holder.
    side = 1 if math.sin(homeward - onward) >= 0 else -1
    kept_clear = _kept_clear(target, peers, layout)
    spots = (Pose(*target, onward + side * turn).to_parent(_AWAY_M) for turn in _TURNS_RAD)
    return [
        *(
            spot
            for spot in spots
            if all(_distance_m(spot, *stretch) >= _ROOM_M for stretch in kept_clear)
            and drivable(spot)
        ),
        Pose(*target, homeward).to_parent(_AWAY_M),
    ]


def _kept_clear(
    target: Point, peers: Sequence[FloorDevice], layout: FloorLayout
) -> list[tuple[Point, Point]]:
    places = {canonical(place.resource): place.point for place in layout.places}
    stretches = []
    for peer in peers:
        goal = places.get(peer.resource) if peer.phase is not ClaimPhase.NONE else None
        if goal is not None and goal != target:
            stretches.append((goal, goal))
        if peer.lost or peer.map != fold(layout.map):
            continue
        start = end = peer.pose.point
        if math.dist(start, target) < _AWAY_M:
            # Until the holder claims its next stop, all that is known is where its nose points.
            end = peer.pose.to_parent(2 * _AWAY_M) if goal is None or goal == target else goal
        stretches.append((start, end))
    return stretches


def _bearing(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def _distance_m(point: Point, start: Point, end: Point) -> float:
    ahead_m, left_m = Pose(*start, _bearing(start, end)).to_local(*point)
    return math.hypot(ahead_m - clamp(ahead_m, 0.0, math.dist(start, end)), left_m)
