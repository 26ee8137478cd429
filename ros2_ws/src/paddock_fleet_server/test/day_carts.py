"""A small club, and carts for it: the real fleet bridge, on a body that runs on rails."""

import json
import math
from dataclasses import replace
from functools import cache

from history_carts import Truth
from wire_cart import FRAME

from paddock_core.settings.profiles import profile_settings
from paddock_core.signals import Battery, Health, Odometry, Stops, Velocity
from paddock_core.site.route import Fix, Heading, Hold, RouteOrders, RoutePhase, RouteState
from paddock_core.site.site_map_file import parse_site_map
from paddock_core.site.way import WayLine
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.channels import Arrival, Fetched
from paddock_fleet_protocol.messages import Packet
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_sim.geojson import collection, drawn

TOP_MPS, GAP_M, USE_PCT_PER_M, CHARGE_PCT_PER_S = 5.0, 4.0, 0.003, 0.5
# Home is at the end of `barn`. From the end of A, `link` is a short cut past B.
ROADS = {
    "barn": [(0, -60), (0, 0)],
    "out": [(0, 0), (0, 40)],
    "spur": [(0, 4), (0, 8), (6, 16), (6, 24), (0, 32), (0, 40)],
    "A": [(0, 40), (0, 80), (60, 80), (60, 0)],
    "B": [(60, 0), (60, -20), (100, -20), (100, -90), (50, -90)],
    "link": [(60, 0), (60, -90), (50, -90)],
    "back": [(50, -90), (0, -90), (0, -60)],
    "byway": [(50, -90), (44, -90), (36, -98), (22, -98), (14, -90), (0, -90), (0, -60)],
    "ring": [(10, -90), (-20, -90), (-20, 10), (0, 32), (0, 40)],
    "island": [(300, 300), (340, 300)],
}
SECOND_LANE = {
    "barn 2": [(0, -70), (0, -64), (10, -54), (10, -8)],
    "out 2": [(10, -8), (10, -4), (0, 6), (0, 10)],
}
HOLES = {"A": [(20, 80), (90, 160)], "B": [(30, 80), (90, 150)]}
CHARGER, LAST_CHARGER, CHARGER_IN_LANE = (6, 20), (29, -98), (0, -4)
# Its seam lies in the queue.
LOOP_LANE = [(0, -6), (0, 6), (-6, 12), (-12, 6), (-12, -62), (-6, -68), (0, -60)]


def charger_of(version):
    return {8: LAST_CHARGER, 11: CHARGER_IN_LANE}.get(version, CHARGER)


@cache
def club(version=1):
    """2 has a waiting zone on A, 3 moves B, 4 lacks B, 5 has two homes, and 6 no charger.

    7 has its charger on the only way out, 8 on a byway before home, and 11 in the lane.
    The lane of 9 is a loop, and that of 10 is the end of B.
    """
    roads = ROADS | (SECOND_LANE if version == 5 else {})
    if version == 3:
        roads["B"] = [(60, 0), (60, -20), (120, -20), (120, -90), (50, -90)]
    if version == 7:
        roads["out"] = [(0, 0), *roads.pop("spur")]
    if version == 8:
        del roads["ring"]
    if version == 4:
        del roads["B"]
    if version == 10:
        roads["B"] = [*roads["B"], *roads.pop("back")[1:], *roads.pop("barn")[1:]]
    loops = {"barn": {"loop": True}} if version == 9 else {}
    roads |= dict.fromkeys(loops, LOOP_LANE)
    parts = [
        drawn(FRAME, line, kind="course", name=name, **loops.get(name, {}))
        for name, line in roads.items()
    ]

    def stretch(kind, course, from_m, to_m, **more):
        where = {"kind": kind, "course": course, "from_m": from_m, "to_m": to_m}
        parts.append(drawn(FRAME, roads[course], **where, **more))

    for course in [name for name in HOLES if name in roads]:
        for number, ends in enumerate(HOLES[course], 1):
            stretch("hole", course, *ends, number=number)
    stretch("speed_zone", "A", 100, 150, limit_kmh=12.6)
    if version == 2:
        stretch("waiting_zone", "A", 45, 60)
    parts.append(drawn(FRAME, [(0, 0)], kind="stop", name="barn", home=True))
    if version == 5:
        parts.append(drawn(FRAME, [(10, -8)], kind="stop", name="shed", home=True))
    if version != 6:
        parts.append(drawn(FRAME, [charger_of(version)], kind="charger", name="1"))
    return collection(f"club {version}", FRAME, parts)


@cache
def carried(version):
    return replace(check_map(club(version)), sha256=f"{version:064}")


@cache
def _site(text):
    return parse_site_map(text.encode())


class RailCart:
    """`dialect` may be `released`, a v2.1 cart with no features. `others` are seen by its scanner.

    `holes` are those that it has truly driven, each with its course and when it came and went.
    """

    boots_halted, refuses_stops, towed, has_fix = True, False, False, True

    def __init__(self, name, dialect, pose, send, wall_ms, version=1, step_s=1.0):
        settings, self._released = profile_settings("cart"), dialect == "released"
        self.name, self.facility, self.pose = name, "east", pose
        self.dialect = "v2.1" if self._released else dialect
        fleet = replace(settings.fleet, facility="east", cart=name, dialect=self.dialect)
        route = replace(settings.route, silent_after_s=3.0, fix_timeout_s=3.0)
        self._settings = replace(settings, fleet=fleet, route=route)
        self._send, self._wall_ms, self._version, self._step_s = send, wall_ms, version, step_s
        self.boot, self.others, self.noise = 0, [], lambda: 0.0
        self.battery_pct, self.used_pct, self.driven_m, self.holes = 90.0, 0.0, 0.0, []
        self.obeys_limits, self.blocked, self._entered = True, False, None

    @property
    def truth(self):
        return Truth(self.boot, self.speed_mps, "fleet" in self._latched)

    @property
    def course(self):
        return self.orders.course or None

    def has(self, name, args):
        if name == "load_map":
            return self._map_text == carried(args["version"]).text
        if name == "set_course":
            return self.course == args["course"]
        return self.orders.speed_reduction_pct == args["percent"]

    def switch_on(self):
        self.boot, self.speed_mps = self.boot + 1, 0.0
        self._latched, self.orders, self._map_text = {}, RouteOrders(), None
        self._task, self._cleared_m = None, None
        self._bridge = FleetBridge(self._settings, f"boot{self.boot}", carried(self._version))
        self._bus = bus = Bus([self._bridge])
        bus.subscribe(channels.SEND, self._say)
        bus.subscribe(channels.FETCH, self._fetch)
        bus.subscribe(topics.ESTOP, lambda stop: self._latch(self._latched | {stop.source: stop}))
        bus.subscribe(topics.RESUME, lambda _: self._latch({}))
        bus.subscribe(topics.PROCEED, lambda _: setattr(self, "_cleared_m", self._gate_m()))
        bus.subscribe(topics.ROUTE_ORDERS, lambda orders: setattr(self, "orders", orders))
        bus.subscribe(topics.ROUTE_MAP, lambda text: setattr(self, "_map_text", text))
        bus.publish(channels.WALL_CLOCK, self._wall_ms() / 1000)
        bus.advance(0.0)

    def connect(self):
        """Gives the will."""
        will = self._bridge.will()
        self._bus.publish(channels.LINK, Health(True))
        return will

    def disconnect(self):
        self._bus.publish(channels.LINK, Health(False, "lost"))

    def listens_to(self, topic):
        if self.dialect == "v1":
            return topic == f"cart/east/{self.name}/down"
        return topic.startswith((f"fleet/v2/east/{self.name}/", "fleet/v2/east/all/"))

    def hear(self, packet):
        self._bus.publish(channels.RECEIVED, Arrival(packet.topic, packet.payload, False))

    def step(self):
        bus, fleet, now_s = self._bus, self._settings.fleet, self._bus.now_s + self._step_s
        state = self._drive()
        away_m = math.dist(self.pose.point, charger_of(self._version))
        if not self.speed_mps and away_m < 1.5:
            self.battery_pct = min(self.battery_pct + CHARGE_PCT_PER_S * self._step_s, 100)
        span_v = fleet.battery_full_v - fleet.battery_empty_v
        volts = fleet.battery_empty_v + span_v * self.battery_pct / 100
        point = FRAME.to_geodetic(self.pose.x + self.noise(), self.pose.y + self.noise())
        bus.publish(topics.BATTERY, Battery(now_s, volts))
        bus.publish(topics.ODOM, Odometry(now_s, self.pose, Velocity(self.speed_mps)))
        if self.has_fix:
            bus.publish(topics.FIX, Fix(now_s, point, 0.02))
            bus.publish(topics.HEADING, Heading(now_s, self.pose.yaw))
        bus.publish(topics.ROUTE_STATE, state)
        bus.advance(now_s)

    def _drive(self):
        orders, (way_id, name) = self.orders, self.orders.task
        if self._task != (orders.task, self._map_text):
            self._take_task()
        if self._course is None or self._at_m is None:
            self.speed_mps = 0.0
            phase = RoutePhase.HELD if way_id or name else RoutePhase.IDLE
            return RouteState(phase, "", name, way=way_id)
        course, line, from_m = self._course, self._course.line, self._at_m
        limits = [z.limit_mps for z in course.speed_zones if z.holds(from_m) and self.obeys_limits]
        step_m = min([TOP_MPS, *limits]) * (1 - orders.speed_reduction_pct / 100) * self._step_s
        stands = self._latched or self.blocked or orders.paused or orders.halting
        gate_m = self._gate_m()
        step_m = min(step_m, line.length_m - from_m, gate_m - from_m, self._free_m())
        step_m = 0.0 if stands or not orders.released or step_m < 0.05 else step_m
        self._move(course, from_m, step_m)
        at_m, hold = self._at_m, Hold.PAUSED if orders.paused else Hold.NONE
        waits = orders.paused or at_m > gate_m - 0.05
        phase = RoutePhase.WAITING if waits else RoutePhase.DRIVING
        phase = RoutePhase.FINISHED if at_m > line.length_m - 0.05 and not step_m else phase
        here = course.hole_at(at_m), any(z.from_m <= at_m <= z.to_m for z in course.waiting_zones)
        if self._way is None:
            return RouteState(phase, "", name, at_m, *here, hold)
        leg, spot = self._way.spot_at(at_m)
        return RouteState(phase, "", spot.course, spot.station_m, *here, hold, way_id, leg, at_m)

    def _move(self, course, from_m, step_m):
        self.speed_mps, self._at_m = step_m / self._step_s, from_m + step_m
        if not step_m:
            return
        self.pose, self.driven_m = course.line.pose_at(self._at_m), self.driven_m + step_m
        self.battery_pct -= USE_PCT_PER_M * step_m
        self.used_pct += USE_PCT_PER_M * step_m
        for hole in course.holes:
            late_s = [(self._at_m - m) / self.speed_mps for m in (hole.from_m, hole.to_m)]
            came_s, went_s = (self._wall_ms() / 1000 - each for each in late_s)
            if from_m < hole.from_m <= self._at_m and self._entered is None:
                self._entered = came_s
            if from_m < hole.to_m <= self._at_m:
                name = self._way.spot_at(hole.to_m - 1)[1].course if self._way else course.name
                self.holes.append((name, hole.number, self._entered, went_s))
                self._entered = None

    def _take_task(self):
        orders, site = self.orders, _site(self._map_text)
        self._task, self._cleared_m = (orders.task, self._map_text), None
        self._way = WayLine(site, orders.way.legs) if orders.way else None
        self._course = self._way.course if self._way else site.courses.get(orders.course)
        near_m, pose = orders.way.near_m if orders.way else 0.0, self.pose
        place = self._course and self._course.line.locate(pose.point, 3, pose.yaw, near_m)
        self._at_m = place.station_m if place else None

    def _gate_m(self):
        zones = self._course.waiting_zones if self._course else ()
        ahead = [z.to_m - 0.3 for z in zones if z.to_m > self._at_m]
        return min((m for m in ahead if m != self._cleared_m), default=math.inf)

    def _free_m(self):
        """What its scanner leaves of the next 20 m."""
        free_m, line = math.inf, self._course.line
        for other in self.others:
            if other is not self and math.dist(other.pose.point, self.pose.point) < 20:
                place = line.locate(other.pose.point, 1.2, None, self._at_m + 10, 10)
                if place and 0 < place.station_m - self._at_m < 20:
                    free_m = min(free_m, place.station_m - self._at_m - GAP_M)
        return min(free_m, max(free_m / 2, 1.0))

    def _say(self, packet):
        if self._released and packet.topic.endswith("/status"):
            body = json.loads(packet.payload)
            for key in ("features", "doing", "paused", "zones_seq"):
                body["data"].pop(key, None)
            packet = Packet(packet.topic, json.dumps(body).encode(), packet.qos)
        self._send(packet, self.truth)

    def _latch(self, latched):
        self._latched = latched
        self._bus.publish(topics.STOPS, Stops(tuple(latched.values())))

    def _fetch(self, request):
        self._version = request.version
        self._bus.publish(channels.FETCHED, Fetched(request, carried(request.version)))
