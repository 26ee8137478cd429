"""Areas that are slow or closed for a time, and the telling of them to the carts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import shapely

from paddock_core.errors import InputError
from paddock_core.site.site_map import SpeedZone, Stretch
from paddock_fleet_protocol import definition
from paddock_fleet_protocol.definition import MAX_CORNERS, MAX_ZONES, Feature, Position
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.day.roads import Roads
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import SERVER, Now, ZoneKind, ZoneRecord
from paddock_maps.roads.network import Stretches

KMH_PER_MPS = 3.6
LONGEST_DAYS, LONGEST_NAME = 31, 80
LIMITS_KMH = 1.0, 100.0
_WIDEST_DEG = 0.5
_DECIMALS = 7
# A cart on a course that hears nothing but beacons would miss five in a row too often.
_KEEP_ALIVE_S = 2.0


class Zones:
    """`seq` names the present set. `closed` and `slow` are what it covers of each course."""

    def __init__(
        self,
        facility: str,
        outbox: Outbox,
        carts: Mapping[str, Cart],
        saved: Iterable[ZoneRecord],
        now: Now,
    ) -> None:
        self._facility, self._outbox, self._carts = facility, outbox, carts
        self.open = {zone.id: zone for zone in saved}
        self._areas = {zone.id: _area(zone.polygon) for zone in self.open.values()}
        self.seq = outbox.steady_ms(now)
        self.closed: Stretches = {}
        self.slow: dict[str, list[SpeedZone]] = {}
        self._roads: Roads | None = None
        self._covered: dict[str, Stretches] = {}
        self._told_at_s: dict[str, float] = {}

    def use(self, roads: Roads) -> None:
        self._roads, self._covered = roads, {}
        self._cover()

    def add(
        self,
        kind: str,
        polygon: Sequence[Sequence[float]],
        until_ms: int,
        by: str,
        now: Now,
        limit_kmh: float | None = None,
        name: str = "",
    ) -> ZoneRecord:
        if kind not in tuple(ZoneKind):
            raise InputError(f"a zone is slow or closed, not {kind[:40]!r}")
        if len(self.open) >= MAX_ZONES:
            raise InputError(f"there are {MAX_ZONES} zones already; end one first")
        if len(name) > LONGEST_NAME or not name.isprintable():
            raise InputError(f"a zone's name is one line of at most {LONGEST_NAME} characters")
        if kind == ZoneKind.CLOSED and limit_kmh is not None:
            raise InputError("limit_kmh goes with a slow zone, not with a closed one")
        least, most = LIMITS_KMH
        if kind == ZoneKind.SLOW and not least <= (limit_kmh or 0) <= most:
            raise InputError(f"a slow zone needs limit_kmh, from {least:g} to {most:g}")
        _check_end(until_ms, now)
        corners = _corners(polygon)
        area = _area(corners)
        self._check_place(area)
        zone = ZoneRecord(
            facility=self._facility, id=self._outbox.new_id(now), kind=ZoneKind(kind), name=name,
            polygon=corners, limit_kmh=limit_kmh, until_ms=until_ms, created_by=by,
            created_ms=now.wall_ms,
        )  # fmt: skip
        self._areas[zone.id] = area
        return self._put(zone, now)

    def change(self, zone_id: str, until_ms: int, now: Now) -> ZoneRecord:
        _check_end(until_ms, now)
        return self._put(replace(self._open(zone_id), until_ms=until_ms), now)

    def end(self, zone_id: str, by: str, now: Now) -> ZoneRecord:
        zone = self._open(zone_id)
        return self._put(replace(zone, ended_ms=min(now.wall_ms, zone.until_ms), ended_by=by), now)

    def covers_a_road(self, zone_id: str) -> bool:
        return bool(self._covered.get(zone_id))

    def cannot_obey(self) -> list[str]:
        """A cart that has yet to say what it can do is among the `unconfirmed`."""
        return sorted(cart.id for cart in self._carts.values() if _cannot_obey(cart))

    def unconfirmed(self) -> list[str]:
        able = (cart for cart in self._carts.values() if not _cannot_obey(cart))
        return sorted(cart.id for cart in able if not self._has_them(cart))

    def around(self, position: Position) -> list[ZoneRecord]:
        lon, lat, found = position.lon, position.lat, []
        for zone_id, (area, (west, south, east, north)) in self._areas.items():
            near = west <= lon <= east and south <= lat <= north
            if near and shapely.contains_xy(area, lon, lat):
                found.append(self.open[zone_id])
        return found

    def tick(self, now: Now) -> None:
        for zone in [zone for zone in self.open.values() if zone.until_ms <= now.wall_ms]:
            self.end(zone.id, SERVER, now)

    def repeat(self, cart: Cart, now: Now) -> None:
        """To a cart that has `zones`."""
        unheard = cart.course is not None and cart.headway is None
        if not self._has_them(cart) or (
            unheard and now.s - self._told_at_s.get(cart.id, -math.inf) >= _KEEP_ALIVE_S
        ):
            self._tell([cart], now)

    def _has_them(self, cart: Cart) -> bool:
        if cart.dialect is not None and cart.dialect.traits.driven_by_server:
            return True
        return cart.reported.get("zones_seq") == self.seq

    def _open(self, zone_id: str) -> ZoneRecord:
        if zone_id not in self.open:
            raise InputError(f"no zone {zone_id[:40]!r} is in force")
        return self.open[zone_id]

    def _check_place(self, area: "_Area") -> None:
        """Swapped coordinates would make a zone that looks set, and slows nobody."""
        if self._roads is None:
            raise InputError("a zone needs a published map")
        frame, (west, south, east, north) = self._roads.site.frame, area[1]
        away = (
            abs(math.remainder((west + east) / 2 - frame.lon, 360)),
            (south + north) / 2 - frame.lat,
        )
        if max(*map(abs, away), east - west, north - south) > _WIDEST_DEG:
            raise InputError("the zone lies far from the map; give each corner as [lon, lat]")

    def _put(self, zone: ZoneRecord, now: Now) -> ZoneRecord:
        self.open[zone.id] = zone
        if zone.ended_ms is not None:
            del self.open[zone.id], self._areas[zone.id]
            self._covered.pop(zone.id, None)
        self._outbox.backlog.keep(zone)
        self.seq = max(self.seq + 1, self._outbox.steady_ms(now))
        self._cover()
        self._tell([cart for cart in self._carts.values() if cart.has(Feature.ZONES)], now)
        return zone

    def _cover(self) -> None:
        if (roads := self._roads) is None:
            return
        closed: dict[str, list[Stretch]] = {}
        self.slow = {}
        for zone in self.open.values():
            if zone.id not in self._covered:
                ring = [roads.site.frame.to_local(lat, lon) for lon, lat in zone.polygon]
                self._covered[zone.id] = roads.network.within([ring])
            for course, stretches in self._covered[zone.id].items():
                if (limit_kmh := zone.limit_kmh) is None:
                    closed.setdefault(course, []).extend(stretches)
                else:
                    limited = (
                        SpeedZone(s.from_m, s.to_m, limit_kmh / KMH_PER_MPS) for s in stretches
                    )
                    self.slow.setdefault(course, []).extend(limited)
        if closed != self.closed:
            self.closed = closed

    def _tell(self, carts: Iterable[Cart], now: Now) -> None:
        whole = definition.Zones(self.seq, tuple(_wire(zone, now) for zone in self.open.values()))
        for cart in carts:
            if cart.online and cart.dialect and not cart.dialect.traits.driven_by_server:
                self._told_at_s[cart.id] = now.s
                self._outbox.send(cart.dialect, self._facility, cart.id, whole, now)


_Area = tuple[shapely.Polygon, tuple[float, float, float, float]]


def _area(corners: Sequence[Sequence[float]]) -> _Area:
    polygon = shapely.Polygon(corners)
    shapely.prepare(polygon)
    return polygon, polygon.bounds


def _cannot_obey(cart: Cart) -> bool:
    if cart.dialect is None:
        return False
    return not cart.has(Feature.ZONES) and (
        Feature.ZONES not in cart.dialect.traits.features or bool(cart.reported)
    )


def _check_end(until_ms: int, now: Now) -> None:
    if not now.wall_ms < until_ms <= now.wall_ms + LONGEST_DAYS * 86_400_000:
        raise InputError(
            f"until_ms must lie within the next {LONGEST_DAYS} days, in milliseconds since 1970; "
            f"it is now {now.wall_ms}"
        )


def _corners(polygon: Sequence[Sequence[float]]) -> list[list[float]]:
    """As GeoJSON has it, the first corner may be repeated at the end, and each have a height."""
    how_many = f"a zone has 3 to {MAX_CORNERS} corners"
    if len(polygon) > MAX_CORNERS + 1:
        raise InputError(f"{how_many}, not {len(polygon)}")
    if not all(len(c) in (2, 3) and abs(c[0]) <= 180 and abs(c[1]) <= 90 for c in polygon):
        raise InputError("give each corner as [lon, lat], in degrees")
    rounded = [[round(float(value), _DECIMALS) for value in corner[:2]] for corner in polygon]
    corners = [a for a, b in zip(rounded, rounded[1:] + rounded[:1], strict=True) if a != b]
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise InputError(f"{how_many}, not {len(corners)}")
    if not shapely.Polygon(corners).is_valid:
        raise InputError("the zone's outline crosses itself, or encloses nothing")
    return corners


def _wire(zone: ZoneRecord, now: Now) -> definition.Zone:
    ring = tuple((lat, lon) for lon, lat in zone.polygon)
    left_s = max(zone.until_ms - now.wall_ms, 0) / 1000
    if zone.limit_kmh is None:
        return definition.Zone(zone.id, "closed", ring, left_s)
    return definition.Zone(zone.id, "slow", ring, left_s, zone.limit_kmh / KMH_PER_MPS)
