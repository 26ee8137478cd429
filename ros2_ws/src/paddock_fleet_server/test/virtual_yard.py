"""A VDA 5050 vehicle and its server on a virtual clock."""

import json

from operated_vehicle import OperatedVehicle
from virtual_fleet import FACILITIES, STEP_MS, VirtualFleet
from wire_cart import FRAME, site_map

from paddock_core.geometry import Pose
from paddock_fleet_protocol.dialects import installed_dialects

STOP = "emergency_stop"
START = Pose(1, 0.5)
SQUARE = [(0, 0), (50, 0), (50, 50), (0, 50)]
TURNED_LAT, TURNED_LON = FRAME.to_geodetic(10, 0)
PREFIXES = ["uagv/v2/acme=east", f"uagv/v2/other = east, {TURNED_LAT}, {TURNED_LON}, 90"]


def with_stretches(*stretches):
    document = json.loads(site_map(loops=["loop"], loop=SQUARE, spur=[(0, 0), (30, 0), (30, -20)]))
    for kind, from_m, to_m, more in stretches:
        where = {"kind": kind, "course": "loop", "from_m": from_m, "to_m": to_m}
        document["features"].append(document["features"][0] | {"properties": where | more})
    return json.dumps(document).encode()


class Yard(VirtualFleet):
    """One foreign vehicle, which is also the `cart` of `give`."""

    name, facility = "agv", "east"

    def __init__(
        self,
        *stretches,
        maker="acme",
        pose=START,
        kind=OperatedVehicle,
        prefixes=PREFIXES,
        **options,
    ):
        self.prefixes, self.step_ms = prefixes, STEP_MS
        super().__init__()
        self.publish_map(with_stretches(*stretches))
        self.deaf, self._delivered, self.trail = False, 0, []
        self.boot(kind(f"uagv/v2/{maker}/agv", pose, **options))

    def start(self, saved):
        self.dialects = installed_dialects({"vda5050": self.prefixes}, FACILITIES)
        super().start(saved)

    def boot(self, vehicle):
        self.vehicle = vehicle
        self.will = vehicle.connection("CONNECTIONBROKEN", self.now_ms())
        self.say(vehicle.connection("ONLINE", self.now_ms()))
        self.run(1)

    def say(self, packet, retained=False, **changes):
        self.ms += 1
        before = self._drops()
        payload = packet.payload
        if changes:
            payload = json.dumps(json.loads(payload) | changes).encode()
        self.fleet.receive(packet.topic, payload, retained, self.now)
        self.check_faults()
        return next(iter(self._drops() - before), None)

    def report(self, **changes):
        """The vehicle's state now, with those keys changed. Why it was dropped, or None."""
        return self.say(self.vehicle.state(self.now_ms()), **changes)

    def switch(self, mode):
        self.say(self.vehicle.switch(mode, self.now_ms()))

    def run(self, seconds):
        for _ in range(round(seconds * 1000 / self.step_ms)):
            self.ms += self.step_ms
            list(self.fleet.steps(self.now))
            while self._delivered < len(self.sent):
                topic, payload = self.sent[self._delivered]
                self._delivered += 1
                if topic.startswith(self.vehicle.topic) and not self.deaf:
                    self.say(self.vehicle.hear(topic, payload, self.now_ms()))
            for packet in self.vehicle.advance(self.step_ms / 1000, self.now_ms()):
                self.say(packet)
            self.trail.append((self.vehicle.pose.point, self.vehicle.speed_mps))

    def order(self, name, seconds=1, **args):
        given = self.give(self, name, **args)
        self.run(seconds)
        return given

    @property
    def seen(self):
        return self.cart(self)

    def bodies(self, name):
        return [json.loads(payload) for topic, payload in self.sent if topic.endswith(f"/{name}")]

    def actions(self):
        """The kind of each instant action that has been sent."""
        lists = [b.get("actions") or b["instantActions"] for b in self.bodies("instantActions")]
        return [action["actionType"] for each in lists for action in each]

    def events(self):
        return sorted(alarm.subject for alarm in self.site.alarms if alarm.kind == "event")

    def forget(self):
        """Drop the history, so that a long run needs no more memory than a short one."""
        self.commit()
        del self.sent[: self._delivered]
        self._delivered, self.trail, self.packets, self.rows, self.places = 0, [], [], [], []
