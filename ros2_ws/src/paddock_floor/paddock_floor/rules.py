"""The rule that every device applies to the same heartbeats: rank, the four answers, and rings."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from paddock_core.geometry import Point
from paddock_core.site.floor import Access, ClaimPhase, FloorDevice, FloorLayout
from paddock_floor.config import FloorConfig
from paddock_floor.resources import canonical, fold

SerialOrder = tuple[tuple[str | int, ...], str]
Rank = tuple[int, int, SerialOrder]
Ruling = tuple[Access, list[FloorDevice]]

_DIGITS = re.compile("([0-9]+)")


@lru_cache(maxsize=1024)
def serial_order(serial: str) -> SerialOrder:
    """Digits compare as numbers, so 999 comes before 1007, and A9 before A10."""
    parts = _DIGITS.split(serial)
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts)), serial


def master(serials: Iterable[str]) -> str | None:
    """For display: nothing waits for it."""
    return min(serials, key=serial_order, default=None)


class Rules:
    """A place that is not in `layout` is ruled by claims alone, with no distances."""

    def __init__(self, config: FloorConfig, layout: FloorLayout) -> None:
        self._config = config
        self._tolerance_m = layout.tolerance_m
        self.map = fold(layout.map)
        self.places: dict[str, Point] = {canonical(p.resource): p.point for p in layout.places}

    def rank(self, device: FloorDevice) -> Rank:
        """The smaller, the higher."""
        if self._config.rank_by_serial:
            return 0, 0, serial_order(device.serial)
        return -device.priority, device.since_ms, serial_order(device.serial)

    def distance_m(self, device: FloorDevice, resource: str) -> float | None:
        place = self.places.get(resource)
        if place is None or device.lost or device.map != self.map:
            return None
        return math.hypot(device.pose.x - place[0], device.pose.y - place[1])

    def near(self, device: FloorDevice, resource: str) -> bool:
        distance_m = self.distance_m(device, resource)
        return distance_m is not None and distance_m < self._config.clearance_m

    def abandoned(self, device: FloorDevice) -> bool:
        """It says that it stands on a place from which it has been pushed or driven away."""
        if device.phase is not ClaimPhase.OCCUPYING:
            return False
        return (self.distance_m(device, device.resource) or 0.0) > self._config.release_m

    def judge(self, device: FloorDevice, others: Sequence[FloorDevice]) -> Ruling:
        """The first answer that applies to a device's claim, and everyone who causes it."""
        resource, phase = device.resource, device.phase
        rivals = [other for other in others if other.resource == resource]
        if holders := [other for other in rivals if self._holds_against(other, device)]:
            return Access.OCCUPIED, holders
        if phase is ClaimPhase.OCCUPYING:
            return Access.FREE, []
        if phase is ClaimPhase.REGISTERED:
            rank = self.rank(device)
            if ahead := [o for o in rivals if o.phase is phase and self.rank(o) < rank]:
                return Access.OUTRANKED, ahead
        else:
            # Once on its way, it does not halt for one that only drives past.
            others = [other for other in others if other.phase is not ClaimPhase.UNDER_WAY]
        if close := [other for other in others if self.near(other, resource)]:
            return Access.TOO_CLOSE, close
        return Access.FREE, []

    def by_distance(self, own: FloorDevice, resources: Iterable[str]) -> list[str]:
        """Nearest first. Those at an unknown distance come last, in the order given."""

        def distance_m(resource: str) -> float:
            return math.inf if (known_m := self.distance_m(own, resource)) is None else known_m

        return sorted(resources, key=distance_m)

    def nearest_free(
        self, own: FloorDevice, resources: Iterable[str], peers: Sequence[FloorDevice]
    ) -> str | None:
        """Of several chargers, the nearest that a claim as young as `own`'s would get at once."""
        for resource in self.by_distance(own, resources):
            claim = replace(own, resource=resource, phase=ClaimPhase.REGISTERED)
            if self.judge(claim, peers)[0] is Access.FREE:
                return resource
        return None

    def must_give_way(self, own: FloorDevice, peers: Sequence[FloorDevice]) -> bool:
        """Whether `own` is the lowest in rank of some ring of devices that wait for each other."""
        rank = self.rank(own)
        above = {
            peer.serial: peer
            for peer in peers
            if peer.phase is ClaimPhase.REGISTERED and self.rank(peer) < rank
        }
        # The lowest outranks nobody, so it can hold up its ring only by where it stands.
        if not any(self.near(own, peer.resource) for peer in above.values()):
            return False
        everyone, waiting = [own, *peers], [own]
        while waiting:
            waiter = waiting.pop()
            _, blockers = self.judge(waiter, [other for other in everyone if other is not waiter])
            for blocker in blockers:
                if blocker is own:
                    return True
                if blocker.serial in above:
                    waiting.append(above.pop(blocker.serial))
        return False

    def first(self, devices: Iterable[FloorDevice]) -> str:
        """The serial number of the highest in rank, or nothing."""
        return best.serial if (best := min(devices, key=self.rank, default=None)) else ""

    def clearance_warning(self) -> str | None:
        """A robot on one place must not be able to block the next."""
        pairs = combinations(self.places.items(), 2)
        gaps = ((math.dist(a, b), one, other) for (one, a), (other, b) in pairs)
        gap_m, one, other = min(gaps, default=(math.inf, "", ""))
        limit_m = gap_m - 2 * self._tolerance_m
        if self._config.clearance_m < limit_m:
            return None
        return (
            f"The clearance of {self._config.clearance_m:g} m is too large: {one} and {other} lie"
            f" {gap_m:.2f} m apart and robots park within {self._tolerance_m:g} m, so a robot on"
            f" one can block the other. Set FLOTTE_RAEUM_M below {limit_m:.2f}, or move them apart"
        )

    def _holds_against(self, other: FloorDevice, device: FloorDevice) -> bool:
        if other.phase in (ClaimPhase.NONE, ClaimPhase.REGISTERED) or self.abandoned(other):
            return False
        if other.phase is device.phase:
            return self.rank(other) < self.rank(device)
        return device.phase is not ClaimPhase.OCCUPYING
