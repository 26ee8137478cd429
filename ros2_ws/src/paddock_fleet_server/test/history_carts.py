"""The vehicles of a simulated history. Each knows what it truly does, and marks its messages so."""

import json
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from operated_vehicle import Habits, OperatedVehicle
from wire_cart import FRAME, site_map

from paddock_core.geometry import Pose
from paddock_core.settings.profiles import profile_settings
from paddock_core.signals import Health, Odometry, Stops, Velocity
from paddock_core.site.route import Fix, Heading, RouteOrders, RoutePhase, RouteState
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.channels import Arrival, Fetched
from paddock_ros import topics
from paddock_ros.bus import Bus

STEP_S, TOP_MPS, BRAKE_MPS2 = 0.5, 3.0, 2.5
ROAD = [(0, 0), (60, 0), (60, 40), (0, 40)]
COURSES, START = ("red", "blue"), Pose(2, 0)


@cache
def map_file(version):
    """Two courses on one loop, with holes that differ from version to version."""
    document = json.loads(site_map(loops=COURSES, red=ROAD, blue=ROAD))
    for course in COURSES:
        for number, from_m in enumerate(range(10 + version, 170, 40), 1):
            hole = {"kind": "hole", "course": course, "number": number}
            hole |= {"from_m": from_m, "to_m": from_m + 20}
            document["features"].append(document["features"][0] | {"properties": hole})
    return json.dumps(document).encode()


@cache
def site(version):
    return parse_site_map(map_file(version))


@cache
def _carried(version):
    return replace(check_map(map_file(version)), sha256=f"{version:064}")


class Truth(NamedTuple):
    boot: int
    speed_mps: float
    held: bool  # by a stop from the server


class PaddockCart:
    """The real fleet bridge, on a body that follows its course unless a stop is latched."""

    boots_halted, refuses_stops = True, False

    def __init__(self, dialect, send, wall_ms):
        cart = profile_settings("cart")
        fleet = replace(cart.fleet, facility="east", cart="c", dialect=dialect)
        self._settings, self._send, self._wall_ms = replace(cart, fleet=fleet), send, wall_ms
        self.boot, self._station_m = 0, 2.0
        self.towed, self.has_fix = False, True

    @property
    def truth(self):
        return Truth(self.boot, self.speed_mps, "fleet" in self._latched)

    @property
    def course(self):
        return self._orders.course or None

    def has(self, name, args):
        """Whether it truly has that setting."""
        if name == "load_map":
            return self._map_text == _carried(args["version"]).text
        if name == "set_course":
            return self.course == args["course"]
        return self._orders.speed_reduction_pct == args["percent"]

    def switch_on(self):
        self.boot, self.speed_mps = self.boot + 1, 0.0
        self._latched, self._orders, self._map_text = {}, RouteOrders(), None
        self._bridge = FleetBridge(self._settings, f"boot{self.boot}", _carried(1))
        self._bus = bus = Bus([self._bridge])
        bus.subscribe(channels.SEND, lambda packet: self._send(packet, self.truth))
        bus.subscribe(channels.FETCH, self._fetch)
        bus.subscribe(topics.ESTOP, lambda stop: self._latch(self._latched | {stop.source: stop}))
        bus.subscribe(topics.RESUME, lambda _: self._latch({}))
        bus.subscribe(topics.ROUTE_ORDERS, lambda orders: setattr(self, "_orders", orders))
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
        return topic.startswith(
            "cart/east/" if self._settings.fleet.dialect == "v1" else "fleet/v2/east/"
        )

    def hear(self, packet):
        self._bus.publish(channels.RECEIVED, Arrival(packet.topic, packet.payload, False))

    def step(self):
        orders, bus, now_s = self._orders, self._bus, self._bus.now_s + STEP_S
        if self.towed:
            self.speed_mps = 1.0
        elif orders.course and orders.released and not self._latched:
            self.speed_mps = TOP_MPS * (1 - orders.speed_reduction_pct / 100)
        else:
            self.speed_mps = max(0.0, self.speed_mps - BRAKE_MPS2 * STEP_S)
        course = site(1).courses[orders.course or COURSES[0]]
        self._station_m = at_m = course.line.wrap(self._station_m + self.speed_mps * STEP_S)
        pose = course.line.pose_at(at_m)
        bus.publish(topics.ODOM, Odometry(now_s, pose, Velocity(self.speed_mps)))
        if self.has_fix:
            bus.publish(topics.FIX, Fix(now_s, FRAME.to_geodetic(pose.x, pose.y), 0.02))
            bus.publish(topics.HEADING, Heading(now_s, None))
        if orders.course:
            state = RouteState(RoutePhase.DRIVING, "", orders.course, at_m, course.hole_at(at_m))
            bus.publish(topics.ROUTE_STATE, state)
        bus.advance(now_s)

    def _latch(self, latched):
        self._latched = latched
        self._bus.publish(topics.STOPS, Stops(tuple(latched.values())))

    def _fetch(self, request):
        self._bus.publish(channels.FETCHED, Fetched(request, _carried(request.version)))


class VdaCart:
    """A conforming VDA 5050 vehicle. It boots with no pause and no order, and cannot be towed."""

    boots_halted = False

    def __init__(self, chance, send, wall_ms, start=START):
        self._send, self._wall_ms, self._start = send, wall_ms, start
        self._habits = Habits(
            actions_key=chance.choice(["actions", "actions", "instantActions"]),
            refuses_pause=chance.random() < 0.1,
        )
        self.refuses_stops = self._habits.refuses_pause
        self._visualization_s = chance.choice([1.0, 1.0, None])
        self.boot, self.vehicle = 0, None

    @property
    def speed_mps(self):
        return self.vehicle.speed_mps

    @property
    def truth(self):
        vehicle = self.vehicle
        held = vehicle.paused or (self.refuses_stops and not vehicle.has_order)
        return Truth(self.boot, vehicle.speed_mps, held)

    def switch_on(self):
        pose = self.vehicle.pose if self.vehicle else self._start
        self.boot += 1
        self.vehicle = OperatedVehicle(
            "uagv/v2/acme/c", pose, TOP_MPS, self._visualization_s, self._habits
        )

    def connect(self):
        will = self.vehicle.connection("CONNECTIONBROKEN", self._wall_ms())
        self._send(self.vehicle.connection("ONLINE", self._wall_ms()), self.truth)
        return will

    def disconnect(self):
        pass

    def listens_to(self, topic):
        return topic.startswith("uagv/v2/acme/c/")

    def hear(self, packet):
        self._send(self.vehicle.hear(packet.topic, packet.payload, self._wall_ms()), self.truth)

    def step(self):
        for packet in self.vehicle.advance(STEP_S, self._wall_ms()):
            self._send(packet, self.truth)
