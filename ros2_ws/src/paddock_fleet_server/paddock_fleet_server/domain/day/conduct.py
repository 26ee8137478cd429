"""The alarms for a cart that is too fast, in a closed zone, paused for long, or behind the pace."""

import math
from dataclasses import dataclass

from paddock_core.site.site_map import SiteMap
from paddock_fleet_server.domain.carts.activity import Activity
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.day.trip import Trip
from paddock_fleet_server.domain.day.zones import KMH_PER_MPS, Zones
from paddock_fleet_server.domain.output.alarms import Alarms
from paddock_fleet_server.domain.records import AlarmKind, Now, RoundRecord

_SPEED_MARGIN, _SPEED_NOISE_MPS = 1.25, 0.2
# A cart that meets a new zone needs time to hear of it, and to brake.
_TOO_FAST_S, _NEW_ZONE_MS = 3.0, 10_000
_PAUSE = "pause"


def behind_s(record: RoundRecord, trip: Trip) -> float | None:
    """How far it is past the time by which it should have finished its present hole."""
    if trip.playing_s is None or trip.round_id != record.id or not trip.courses:
        return None
    return round(trip.playing_s - record.hole_s * (trip.holes_done + 1))


@dataclass(eq=False, slots=True)
class Conduct:
    """Of one cart."""

    _cart: Cart
    _alarms: Alarms
    _fast_from_s: float = math.inf
    _paused_from_s: float = math.inf

    def judge(self, site: SiteMap | None, zones: Zones, now: Now) -> None:
        cart, alarms = self._cart, self._alarms
        if cart.activity is Activity.PAUSED:
            self._paused_from_s = min(self._paused_from_s, now.s)
            if now.s - self._paused_from_s >= cart.limits.long_pause_s:
                text = f"its players have paused it for {cart.limits.long_pause_s / 60:.0f} minutes"
                alarms.open(cart.id, AlarmKind.STOPPED_BY_PLAYERS, text, now, _PAUSE)
        elif cart.reported.get("paused") is False:
            self._paused_from_s = math.inf
            alarms.close(cart.id, AlarmKind.STOPPED_BY_PLAYERS, now, _PAUSE)
        if (position := cart.fresh_position(now.s)) is None:
            return
        limit_mps, closed = self._map_limit_mps(site), None
        for zone in zones.around(position) if zones.open else ():
            if zone.limit_kmh is None:
                closed = zone
            elif now.wall_ms - zone.created_ms >= _NEW_ZONE_MS:
                limit_mps = min(limit_mps, zone.limit_kmh / KMH_PER_MPS)
        speed_mps = position.speed_mps or 0.0
        if speed_mps > _SPEED_MARGIN * limit_mps + _SPEED_NOISE_MPS:
            self._fast_from_s = min(self._fast_from_s, cart.position_at_s)
            if cart.position_at_s - self._fast_from_s >= _TOO_FAST_S:
                speeds = speed_mps * KMH_PER_MPS, limit_mps * KMH_PER_MPS
                text = "it drives at {:.1f} km/h in a zone of {:.1f} km/h".format(*speeds)
                alarms.open(cart.id, AlarmKind.TOO_FAST, text, now)
        else:
            self._fast_from_s = math.inf
            alarms.close(cart.id, AlarmKind.TOO_FAST, now)
        text_ = closed and f"it is inside the closed zone {closed.name or closed.id}"
        alarms.set(cart.id, AlarmKind.IN_CLOSED_ZONE, text_ or None, now)

    def judge_pace(self, late_s: float | None, now: Now) -> None:
        """Those that only queue behind a slow cart get no alarm of their own."""
        cart = self._cart
        if late_s is None or late_s < cart.limits.behind_pace_s / 2:
            self._alarms.close(cart.id, AlarmKind.BEHIND_PACE, now)
        elif late_s >= cart.limits.behind_pace_s and cart.activity is not Activity.QUEUEING:
            text = f"it is {late_s / 60:.0f} minutes behind the pace"
            self._alarms.open(cart.id, AlarmKind.BEHIND_PACE, text, now)

    def _map_limit_mps(self, site: SiteMap | None) -> float:
        cart = self._cart
        if (way := cart.way) is not None and way.found:
            course, station_m = way.line.course, way.at_m
        elif site is not None and cart.course in cart.stations_m and cart.course is not None:
            course, station_m = site.courses[cart.course], cart.stations_m[cart.course]
        else:
            return math.inf
        limit_mps = math.inf
        for zone in course.speed_zones:
            if zone.from_m <= station_m < zone.to_m and zone.limit_mps < limit_mps:
                limit_mps = zone.limit_mps
        return limit_mps
