"""Names what the car touched, from its true path."""

from collections import Counter
from collections.abc import Iterable, Sequence

from shapely import Polygon, box

from paddock_core.blocks import Block
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_missions.score import Touch

_CLEAR_M = 0.005
# A block counts as pushed if the body goes this far into it, or moves this far while touching it.
_SUNK_M, _SCRAPED_M = 0.01, 0.05


def name_touches(
    track: Sequence[Pose], moments: Iterable[int], blocks: Sequence[Block], vehicle: Vehicle
) -> list[Touch]:
    """`moments` are the places in the track at which the world counted a touch."""
    shapes = {b.name or f"block {number}": box(*b.bounds) for number, b in enumerate(blocks, 1)}
    until: dict[str, int] = {}
    touches = []
    for first in moments:
        body = Polygon(vehicle.corners(track[first]))
        # A touch that is still going on is not this new one.
        name = min(
            shapes, key=lambda n: body.distance(shapes[n]) + _CLEAR_M * (until.get(n, 0) > first)
        )
        last, pushed = first, False
        while last < len(track):
            body = Polygon(vehicle.corners(track[last]))
            if body.distance(shapes[name]) >= _CLEAR_M:
                break
            pushed |= body.buffer(-_SUNK_M).intersects(shapes[name])
            pushed |= track[first].distance_to(track[last]) > _SCRAPED_M
            last += 1
        until[name] = last
        touches.append(Touch(name, pushed))
    return touches


def describe(touches: Iterable[Touch]) -> list[str]:
    counts = Counter(touch.solid for touch in touches)
    return [f"the car touched {solid} {count}×" for solid, count in counts.items()]
