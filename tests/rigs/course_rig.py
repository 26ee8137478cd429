"""Maps drawn in metres, and a whole fleet vehicle on a virtual clock that the test commands."""

import json
import math
from collections import defaultdict
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from paddock_cli.options import SHIPPED_CONFIG
from paddock_control.controller import Controller
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import load_settings
from paddock_core.signals import Health, StampedPose
from paddock_core.site.geodesy import LocalFrame
from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_protocol.definition import Ack, Command
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.messages import Stamper
from paddock_missions.route.mission import Route
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.faults import FaultyWorld
from paddock_sim.vehicle.receiver import Receiver, start_pose
from paddock_sim.vehicle.scanner import BEARINGS, Scanner

CART_YAML = Path(SHIPPED_CONFIG).with_name("cart.yaml")
CART = load_settings(CART_YAML)
FRAME = LocalFrame(37.1, 127.1)


def bend(x, y, radius_m, from_deg, to_deg, points=12):
    angles = (math.radians(from_deg + (to_deg - from_deg) * i / points) for i in range(points + 1))
    return [(x + radius_m * math.cos(a), y + radius_m * math.sin(a)) for a in angles]


def course(name, points, loop=False):
    coordinates = [FRAME.to_geodetic(*point)[::-1] for point in points]
    return {
        "properties": {"kind": "course", "name": name, "loop": loop},
        "geometry": {"type": "LineString", "coordinates": coordinates},
    }


def stretch(kind, from_m, to_m, on="east", **more):
    return {"properties": {"kind": kind, "course": on, "from_m": from_m, "to_m": to_m, **more}}


def site(*features, origin=(FRAME.lon, FRAME.lat)):
    head = {"type": "FeatureCollection", "name": "test", "origin": origin}
    return json.dumps({**head, "features": features}).encode()


class BlockScanner(Scanner):
    """It also sees the blocks that a test puts in the way."""

    def __init__(self, settings, blocks):
        super().__init__(settings)
        self._nose_m = settings.vehicle.nose_m
        self._corners = np.array([block.bounds for block in blocks]).reshape(-1, 2, 2, 1)

    def _ranges_m(self, pose):
        angles, origin = pose.yaw + BEARINGS, np.array(pose.to_parent(self._nose_m))[:, None]
        # By block, low or high corner, axis and ray: where the ray crosses that side's line.
        with np.errstate(divide="ignore", invalid="ignore"):
            crossings_m = (self._corners - origin) / np.array([np.cos(angles), np.sin(angles)])
        enter_m, leave_m = crossings_m.min(1).max(1), crossings_m.max(1).min(1)
        hit = (enter_m <= leave_m) & (leave_m >= 0)
        blocks_m = np.where(hit, enter_m, np.inf).min(0, initial=np.inf)
        return np.minimum(blocks_m, super()._ranges_m(pose))


class Vehicle:
    """Stands on `site.course`, or the first. `track` holds the true pose and speed at each step."""

    def __init__(self, map_file, changes={}, blocks=(), profile=CART, delays_s=None):  # noqa: B006
        who = {"fleet.facility": "f", "fleet.cart": "c", "fleet.comms_loss_stop_s": 0}
        who["route.heading"] = who["site.heading"] = "compass"
        self.settings = settings = changed(profile, {"fleet.broker": "unused"} | who | changes)
        self.site = parse_site_map(map_file)
        start = start_pose(self.site, settings.site.course, settings.site.station_m)
        self.world = FaultyWorld(settings, blocks, start)
        self.receiver = Receiver(settings, self.site.frame)
        self.scanner = BlockScanner(settings, blocks)
        self.track, self._stamper, self._seqs = [], Stamper("server"), count(1)
        self.boot(map_file, delays_s)

    def boot(self, map_file, delays_s=None):
        """Start the computer. The board goes on as it was."""
        settings = self.settings
        carried = check_map(map_file)
        self.bridge, self._sha256 = FleetBridge(settings, "boot", carried), carried.sha256
        self.route, self.controller = Route(settings), Controller(settings)
        parts = SerialBridge(settings), self.controller, self.route, self.bridge
        self.bus, self.heard = Bus(parts, delays_s), defaultdict(list)
        for channel in {channel for part in parts for channel in part.outputs}:
            self.bus.subscribe(channel, self.heard[channel].append)
        uart.wire_uart(self.bus, UART, self.world)
        self.bus.publish(channels.LINK, Health(True))
        self.run(1.0)

    @property
    def state(self):
        return self.heard[topics.ROUTE_STATE][-1]

    def command(self, name, **args):
        seq = next(self._seqs)
        self.hear(Command(f"c{seq}", seq, name, args))
        return f"c{seq}"

    def hear(self, body):
        packet = OWN_DIALECTS["v2.1"].encode_down("f", "c", body, self._stamper.next(0))
        self.bus.publish(channels.RECEIVED, channels.Arrival(packet.topic, packet.payload))

    def give_way(self, way_id, *legs, **more):
        """Each leg is a course, its two stations and perhaps `plays`."""
        self.command("load_map", version=1, sha256=self._sha256, url="http://server/1")
        keys = "course", "from_m", "to_m", "plays"
        legs = [dict(zip(keys, leg, strict=False)) for leg in legs]
        return self.command("set_way", **{"way_id": way_id, "map_version": 1, "legs": legs} | more)

    @property
    def status(self):
        packet = next(p for p in reversed(self.heard[channels.SEND]) if p.topic.endswith("status"))
        return OWN_DIALECTS.ingest(packet.topic, packet.payload).data

    def said(self, kind):
        """As a server has it, which takes each message once."""
        packets = dict.fromkeys((p.topic, p.payload) for p in self.heard[channels.SEND])
        bodies = (OWN_DIALECTS.ingest(*packet).data for packet in packets)
        return [body for body in bodies if isinstance(body, kind)]

    def result(self, command_id):
        return [ack.result for ack in self.said(Ack) if ack.command_id == command_id][-1]

    def set_off(self, name="east"):
        self.command("set_course", course=name)
        self.command("resume")
        return self

    def step(self):
        uart.step(self.bus, UART, self.world)
        truth = StampedPose(self.world.time_s, self.world.pose)
        for channel, value in self.receiver.look(truth) if self.receiver else ():
            self.bus.publish(channel, value)
        if self.scanner and (scan := self.scanner.look(truth)):
            self.bus.publish(topics.SCAN, scan)
        self.track.append((truth.pose, self.world.speed_mps))

    def run(self, time_s):
        for _ in range(round(time_s / self.world.STEP_S)):
            self.step()

    def until(self, condition, within_s=120):
        deadline_s = self.world.time_s + within_s
        while not condition():
            assert self.world.time_s < deadline_s, (self.state, self.heard[topics.ROSOUT][-5:])
            self.step()

    def until_phase(self, phase, within_s=120):
        self.until(lambda: self.state.phase is phase, within_s)

    def stray_m(self, name="east"):
        line = self.site.courses[name].line
        return max(line.locate(pose.point, 10.0).offset_m for pose, _ in self.track[::10])

    def stays(self, time_s=3):
        start = self.world.pose
        self.run(time_s)
        return self.world.pose == start

    def halts(self):
        """How often it has come to rest since it first moved."""
        return sum(a > 0 >= b for (_, a), (_, b) in pairwise(self.track))

    def driven_m(self):
        return sum(speed for _, speed in self.track) * self.world.STEP_S

    def hardest_mps2(self):
        """Its hardest braking over a second: the drive's speed loop overshoots for less."""
        speeds, steps = np.array([speed for _, speed in self.track]), round(1 / self.world.STEP_S)
        return (speeds[:-steps] - speeds[steps:]).max()
