"""Floor components on a virtual clock, and a stranger's implementation of the wire format."""

import hashlib
import hmac
import json
from collections import deque
from dataclasses import replace

from paddock_core.geometry import Pose
from paddock_core.site.floor import FloorLayout, FloorPlace, FloorWish
from paddock_floor.component import RECEIVED, SEND, FloorComponent
from paddock_floor.config import FloorConfig
from paddock_ros import topics

KEY = b"a key for tests"
EPOCH_MS = 1_798_200_000_000
A, B, C = (f"punkt:eg/{name}" for name in "abc")
CHARGERS = ("lade:eg/1", "lade:eg/2")
PLACES = {A: (0, 0), B: (4, 0), C: (0, 4), CHARGERS[0]: (10, 0), CHARGERS[1]: (14, 0)}
LAYOUT = FloorLayout("eg", tuple(FloorPlace(name, *at) for name, at in PLACES.items()), 0.1)


def signed(body, key=KEY):
    return hmac.new(key, body, hashlib.sha256).hexdigest().encode() + b"." + body


def datagram(key=KEY, **changes):
    body = {
        "gruppe": "standort",
        "kennung": "1007",
        "boot": 1798190000,
        "nr": 412,
        "ort": {"karte": "eg", "x": 3.2, "y": 1.0, "yaw": 0.0},
        "mittel": "punkt:eg/buero 2",
        "phase": "unterwegs",
        "seit": 1798200000123,
        "prio": 0,
        "fassung": "0.1.0",
    }
    return signed(json.dumps(body | changes).encode(), key)


class Robot:
    def __init__(self, floor, config, at, boot, epoch_ms, layout):
        self.floor, self.serial = floor, config.serial
        self.component = FloorComponent(config, boot, epoch_ms)
        self.wish = FloorWish(pose=Pose(*at))
        self.sent, self.log, self.answer, self.status = [], [], None, None
        self.feed(topics.FLOOR_LAYOUT, layout)
        self.feed(topics.FLOOR_WISH, self.wish)

    @property
    def verdict(self):
        return self.answer.advice.value, self.answer.cause.value, self.answer.blocker

    @property
    def advice(self):
        return self.answer.advice.value

    @property
    def said(self):
        return json.loads(self.sent[-1][65:])

    @property
    def dropped(self):
        return {drops.reason: drops.count for drops in self.status.dropped if drops.count}

    def want(self, *resources):
        self.change(errand=self.wish.errand + 1, resources=resources, standing=False)
        return self

    def arrive(self):
        self.change(pose=Pose(*PLACES[self.answer.resource]), standing=True)
        return self

    def move(self, x, y):
        self.change(pose=Pose(x, y))

    def change(self, **changes):
        self.wish = replace(self.wish, **changes)
        self.feed(topics.FLOOR_WISH, self.wish)

    def hear(self, data):
        self.feed(RECEIVED, data)

    def feed(self, channel, value):
        self.take(self.component.receive(channel, value, self.floor.now_s))

    def take(self, messages):
        for channel, value in messages:
            if channel is SEND:
                self.sent.append(value)
                self.floor.air.append(value)
            elif channel is topics.FLOOR_ANSWER:
                self.answer = value
            elif channel is topics.FLOOR_STATUS:
                self.status = value
            else:
                self.log.append(value.text)


class Floor:
    """Datagrams stay in the `air` until `deliver` or `run`; then all hear them, the sender too."""

    def __init__(self):
        self.now_s, self.robots, self.air, self.radio = 0.0, [], deque(), True

    def robot(self, serial, at=(-9, -9), boot=1, epoch_ms=EPOCH_MS, layout=LAYOUT, **changes):
        config = replace(FloorConfig(KEY, serial, clearance_m=0.9), **changes)
        self.robots.append(Robot(self, config, at, boot, epoch_ms, layout))
        return self.robots[-1]

    def deliver(self):
        while self.air:
            data = self.air.popleft()
            for robot in self.robots if self.radio else ():
                robot.hear(data)

    def run(self, seconds):
        self.deliver()
        for _ in range(round(seconds * 10)):
            self.now_s = round(self.now_s + 0.1, 1)
            for robot in self.robots:
                robot.change()
                robot.take(robot.component.tick(self.now_s))
            self.deliver()
