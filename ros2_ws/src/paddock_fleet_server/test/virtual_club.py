"""The server's rules and some carts at the small club, on a virtual clock and a lossy radio."""

import math
import random
from collections import deque

from day_carts import RailCart, club
from operated_vehicle import OperatedVehicle
from virtual_fleet import FACILITIES, VirtualFleet
from wire_cart import FRAME

from paddock_core.geometry import Pose
from paddock_fleet_protocol.dialects import installed_dialects
from paddock_fleet_server.domain.records import AlarmRecord, RoundRecord

NORTH = math.pi / 2


class VdaVehicle:
    """With a `RailCart`'s ways of being run."""

    facility, dialect = "east", "vda5050"
    pose = property(lambda self: self.vehicle.pose)
    speed_mps = property(lambda self: self.vehicle.speed_mps)

    def __init__(self, name, pose, send, wall_ms):
        self.name, self._send, self._wall_ms = name, send, wall_ms
        self.vehicle = OperatedVehicle(f"uagv/v2/acme/{name}", pose)

    def switch_on(self):
        self.vehicle = OperatedVehicle(self.vehicle.topic, self.pose, 5.0)

    def connect(self):
        self._send(self.vehicle.connection("ONLINE", self._wall_ms()), None)

    def listens_to(self, topic):
        return topic.startswith(f"{self.vehicle.topic}/")

    def hear(self, packet):
        self._send(self.vehicle.hear(packet.topic, packet.payload, self._wall_ms()), None)

    def step(self):
        for packet in self.vehicle.advance(1.0, self._wall_ms()):
            self._send(packet, None)


class Club(VirtualFleet):
    """The carts are c1, c2 and so on, one behind the other at home, and have been resumed."""

    dialects = installed_dialects({"vda5050": ["uagv/v2/acme=east"]}, FACILITIES)

    def __init__(self, *dialects, version=1, poses=(), loss=0.0, seed=0, **limits):
        self._air, self.loss, self.chance = deque(), 0.0, random.Random(seed)
        self.carts, self.serves, self.left_s, self.least_gap_m = [], True, {}, math.inf
        super().__init__(**limits)
        self.publish_map(club(version), version)
        for number, dialect in enumerate(dialects):
            pose = poses[number] if poses else Pose(0, -4.0 * number, NORTH)
            name, send = f"c{number + 1}", lambda packet, _: self._transmit(packet, None)
            cart = (
                VdaVehicle(name, pose, send, self.now_ms)
                if dialect == "vda5050"
                else RailCart(name, dialect, pose, send, self.now_ms, version)
            )
            cart.others = self.carts
            self.carts.append(cart)
            self.reboot(cart)
        self.run(3)
        self.resume(*self.carts)
        self.loss = loss

    @property
    def day(self):
        return self.site.day

    def reboot(self, cart):
        cart.switch_on()
        cart.connect()

    def resume(self, *carts):
        """As a person does, who tries again if it is lost."""
        for cart in carts or self.carts:
            given = self.give(cart, "resume")
            self.run(1)
            while given.record.state != "done":
                given = given if given.record.state == "sent" else self.give(cart, "resume")
                self.run(1)
        self.run(1)

    def command(self, cart, name, **args):
        self.site.check(self.cart(cart), name, args, self.now)
        return self.give(cart, name, **args)

    def schedule(self, courses="AB", carts=None, in_s=0, interval_s=20, **more):
        named = [self.cart(cart) for cart in carts or self.carts]
        start_ms = self.now_ms() + 1000 * in_s
        return self.day.rounds.schedule(
            named, list(courses), start_ms, interval_s, "kim", self.now, **more
        )

    def zone(self, kind, west, south, east, north, for_s=3600, **more):
        corners = (west, south), (east, south), (east, north), (west, north)
        polygon = [FRAME.to_geodetic(*corner)[::-1] for corner in corners]
        until_ms = self.now_ms() + 1000 * for_s
        return self.day.zones.add(kind, polygon, until_ms, "kim", self.now, **more)

    def run(self, seconds):
        for _ in range(seconds):
            self.ms += 1000 - self.ms % 1000
            for cart in self.carts:
                cart.step()
                if cart.speed_mps:
                    self.left_s.setdefault(cart.name, self.now.s)
            self._carry()
            if self.serves:
                list(self.fleet.steps(self.now))
            self._carry()
            points = [cart.pose.point for cart in self.carts]
            gaps_m = (math.dist(a, b) for index, a in enumerate(points) for b in points[:index])
            self.least_gap_m = min([self.least_gap_m, *gaps_m])
        self.check_faults()

    def until(self, condition, within_s=600):
        for _ in range(within_s):
            if condition():
                return
            self.run(1)
        raise AssertionError(f"not within {within_s} s: {self.picture()}")

    def until_home(self, within_s=900):
        self.until(lambda: not self.day.rounds.open and self.doing() == {"home"}, within_s)

    def picture(self):
        waits = [self.day.progress(r, self.now).waits_for for r in self.day.rounds.open.values()]
        carts = [(self.cart(c).activity, c.pose.point, self.cart(c).reported) for c in self.carts]
        return self.states(), waits, carts, [alarm.text for alarm in self.site.alarms]

    def doing(self):
        return {self.cart(cart).activity for cart in self.carts}

    def states(self):
        return [each.state for each in sorted(self.kept(RoundRecord), key=lambda r: r.id)]

    def ever_alarmed(self):
        return sorted({(each.cart, each.kind) for each in self.kept(AlarmRecord)})

    def outage(self, seconds):
        """The server is away, and starts again from what it had stored."""
        self.serves = self.linked = False
        self.run(seconds)
        self.restart()
        self.serves = True

    def _deliver(self, packet):
        if self.linked:
            self.sent.append((packet.topic, packet.payload))
            for cart in self.carts:
                if cart.listens_to(packet.topic):
                    self._transmit(packet, cart)
        return self.linked

    def _transmit(self, packet, to):
        if self.chance.random() >= self.loss:
            self._air.append((packet, to))

    def _carry(self):
        while self._air:
            packet, to = self._air.popleft()
            if to is not None:
                to.hear(packet)
            elif self.serves:
                self.fleet.receive(packet.topic, packet.payload, False, self.now)


def played(cart):
    return [f"{course}{number}" for course, number, *_ in cart.holes]
