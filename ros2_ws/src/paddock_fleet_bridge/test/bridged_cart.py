"""A cart's fleet bridge on an in-process bus."""

import json
import math
from collections import defaultdict
from itertools import count

import pytest

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, Odometry, Stop, Velocity
from paddock_core.site.route import Fix, Heading, RoutePhase, RouteState
from paddock_fleet_bridge import channels
from paddock_fleet_bridge.bridge import FleetBridge
from paddock_fleet_bridge.carried_map import check_map
from paddock_fleet_bridge.channels import Arrival, Fetched
from paddock_fleet_protocol.definition import (
    Ack,
    Command,
)
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.messages import Stamp
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import SerialBridge

TABLET = Stop("tablet", "the stop button")
both_dialects = pytest.mark.parametrize("dialect", ["v2.1", "v1"])


def map_of(*names):
    line = {"type": "LineString", "coordinates": [[0, 0], [0, 0.001]]}
    features = [{"properties": {"kind": "course", "name": n}, "geometry": line} for n in names]
    whole = {"type": "FeatureCollection", "name": "m", "origin": [0, 0], "features": features}
    return json.dumps(whole).encode()


MAP, NEW_MAP = map_of("east", "west"), map_of("east", "south")


class Cart:
    """The bridge and the real stop latch. The test is the server, the sensors and the mission."""

    def __init__(self, dialect="v2.1", carried=MAP, changes=None, **fleet):
        fleet |= {"facility": "f", "cart": "c", "dialect": dialect}
        settings = changed(Settings(), {f"fleet.{key}": value for key, value in fleet.items()})
        settings = changed(settings, changes or {})
        self.dialect, self._seqs = OWN_DIALECTS[dialect], count(100)
        self.bridge = FleetBridge(settings, "boot", carried and check_map(carried))
        self.serial = SerialBridge(settings)
        self.bus, self.heard = Bus([self.serial, self.bridge]), defaultdict(list)
        for channel in self.bridge.outputs | self.serial.outputs:
            self.bus.subscribe(channel, self.heard[channel].append)
        self.speed_mps, self.point, self.hole, self.in_zone = 0.0, (37.1, 127.1), None, False
        self.run(0.2)
        self.connect()

    def connect(self):
        self.will = self.bridge.will()
        self.bus.publish(channels.LINK, Health(True))

    def disconnect(self):
        self.bus.publish(channels.LINK, Health(False, "lost"))

    def run(self, time_s):
        for _ in range(round(time_s / 0.2)):
            now_s, publish = self.bus.now_s, self.bus.publish
            if self.speed_mps is not None:
                publish(topics.ODOM, Odometry(now_s, Pose(), Velocity(self.speed_mps)))
            if self.point:
                publish(topics.FIX, Fix(now_s, self.point))
                publish(topics.HEADING, Heading(now_s, math.pi))
            if self.heard[topics.ROUTE_ORDERS] and (course := self.orders.course):
                state = RouteState(RoutePhase.DRIVING, "", course, 1.0, self.hole, self.in_zone)
                publish(topics.ROUTE_STATE, state)
            self.bus.advance(now_s + 0.2)

    def send(self, body, to="c", retained=False, facility="f"):
        packet = self.dialect.encode_down(facility, to, body, Stamp("m", "server", 1, 0))
        self.bus.publish(channels.RECEIVED, Arrival(packet.topic, packet.payload, retained))

    def command(self, name, args={}, seq=None, **how):  # noqa: B006
        number = next(self._seqs)
        command = Command(f"c{number}", seq or number, name, args)
        self.send(command, **how)
        return command

    def deliver(self, outcome):
        self.bus.publish(channels.FETCHED, Fetched(self.heard[channels.FETCH][-1], outcome))

    def drive(self, hole=None):
        self.command("set_course", {"course": "east"})
        self.command("resume")
        self.speed_mps, self.hole = 3.0, hole
        self.run(1)
        return self

    @property
    def uplinks(self):
        return [OWN_DIALECTS.ingest(each.topic, each.payload) for each in self.heard[channels.SEND]]

    def said(self, kind):
        """As a server has it, which takes each message id once."""
        once = {each.msg_id: each.data for each in self.uplinks}
        return [data for data in once.values() if isinstance(data, kind)]

    def acks(self, command):
        return [ack for ack in self.said(Ack) if ack.command_id == command.command_id]

    def results(self, command):
        return [ack.result for ack in self.acks(command)]

    @property
    def stops(self):
        return {stop.source for stop in self.heard[topics.STOPS][-1].latched}

    @property
    def orders(self):
        return self.heard[topics.ROUTE_ORDERS][-1]
