"""What the sensors read: their extremes, and curves, poses and pictures in bounded memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

from paddock_bags.explain.frames import FrameIndex, card_name
from paddock_bags.explain.timeline import Selection
from paddock_core.arena.observation import MissedFrame, Photo
from paddock_core.geometry import Pose
from paddock_core.signals import Battery, Range, StampedPose
from paddock_missions.explanation import Listener
from paddock_ros import topics
from paddock_ros.channels import Topic

MAX_BUCKETS = 1500
MAX_POSES = 8000
MAX_PHOTO_BYTES = 16 * 2**20

_RANGES = {
    topics.RANGE_FRONT: "front",
    topics.RANGE_FILTERED: "front_filtered",
    topics.RANGE_LEFT: "left",
    topics.RANGE_RIGHT: "right",
}

_Point = tuple[float, float]
_Reading = Callable[[Any], float | None]
_distance: _Reading = attrgetter("distance_m")

CURVES: dict[Topic[Any], tuple[tuple[str, str, _Reading], ...]] = {
    topics.CMD_VEL: (
        ("Speed (m/s)", "commanded", lambda command: command.speed_mps),
        ("Yaw rate (rad/s)", "commanded", lambda command: command.yaw_rate_rps),
    ),
    topics.ODOM: (
        ("Speed (m/s)", "measured", lambda odometry: odometry.velocity.speed_mps),
        ("Yaw rate (rad/s)", "measured", lambda odometry: odometry.velocity.yaw_rate_rps),
    ),
    topics.MOTION_PROGRESS: (("Off the path (cm)", "", lambda it: it.off_path_m * 100),),
    topics.RANGE_FRONT: (("Range (m)", "front", _distance),),
    topics.RANGE_FILTERED: (("Range (m)", "filtered", _distance),),
    topics.RANGE_LEFT: (("Range (m)", "left", _distance),),
    topics.RANGE_RIGHT: (("Range (m)", "right", _distance),),
    topics.HEADWAY: (("Headway (m)", "", lambda gap: gap.gap_m),),
    topics.BATTERY: (("Battery (V)", "", lambda battery: battery.voltage_v),),
}
"""The plot and the name of each curve, and how its value is read."""


class Curve:
    """Keeps the least and the most of each stretch of time, so that no spike is thinned away."""

    def __init__(self) -> None:
        self._width_s = 0.02
        self._buckets: dict[int, tuple[_Point, _Point]] = {}

    @property
    def width_s(self) -> float:
        return self._width_s

    @property
    def points(self) -> list[_Point]:
        """Time and value."""
        return sorted({(t, value) for pair in self._buckets.values() for value, t in pair})

    def add(self, t: float, value: float) -> None:
        self._put((value, t))
        while len(self._buckets) > MAX_BUCKETS:
            kept, self._buckets, self._width_s = self._buckets, {}, self._width_s * 2
            for least, most in kept.values():
                self._put(least)
                self._put(most)

    def _put(self, point: _Point) -> None:
        bucket = int(point[1] / self._width_s)
        least, most = self._buckets.get(bucket, (point, point))
        self._buckets[bucket] = min(least, point), max(most, point)


class Track:
    """The car's pose over time. A long recording is thinned evenly, and keeps its last pose."""

    def __init__(self) -> None:
        self.spacing_s = 0.015
        self._kept: list[tuple[float, Pose]] = []
        self._last: list[tuple[float, Pose]] = []

    @property
    def samples(self) -> list[tuple[float, Pose]]:
        return self._kept + self._last

    def add(self, t: float, pose: Pose) -> None:
        if not self._kept or t - self._kept[-1][0] >= self.spacing_s:
            self._kept.append((t, pose))
            self._last = []
        elif t > self._kept[-1][0]:
            self._last = [(t, pose)]
        if len(self._kept) > MAX_POSES:
            kept, self._kept, self.spacing_s = self._kept, [], self.spacing_s * 2
            for sample in kept:
                self.add(*sample)


@dataclass(frozen=True, slots=True)
class Picture:
    """`t` is None where the recording does not say when it was taken."""

    t: float | None
    caption: str
    jpeg: bytes
    missed: int | None = None
    """The obstacle whose card was not read in it."""


class Series(Listener):
    def __init__(self, window: Selection) -> None:
        self.curves: dict[tuple[str, str], Curve] = {}
        self.track, self.frames = Track(), FrameIndex()
        self.photos: list[Picture] = []
        self.photos_omitted = self._photo_bytes = 0
        self._window = window
        for topic, rows in CURVES.items():
            for plot, name, read in rows:
                curve = self.curves[plot, name] = Curve()
                self.listen(topic, partial(self._on_reading, curve, read))
        self.handlers.extend(self.frames.handlers)
        self.listen(topics.ROBOT_POSE, self._on_pose)
        self.listen(topics.ANNOTATED, self._on_photo)
        self.listen(topics.MISSED_FRAMES, self._on_missed)

    def _on_reading(self, curve: Curve, read: _Reading, t: float, message: object) -> None:
        if self._window.covers(t) and (value := read(message)) is not None and math.isfinite(value):
            curve.add(t, value)

    def _on_pose(self, t: float, sample: StampedPose) -> None:
        pose = sample.pose
        if self._window.covers(t) and math.isfinite(pose.x + pose.y + pose.yaw):
            self.track.add(t, pose)

    def _on_photo(self, t: float, photo: Photo) -> None:
        caption = "A confirmed card"
        if asked := self.frames.answered:
            caption = f"Obstacle {asked.obstacle}: {card_name(asked.card.symbol)}"
        self._keep(t, caption, photo.jpeg)

    def _on_missed(self, t: float, frame: MissedFrame) -> None:
        caption = f"Obstacle {frame.obstacle} was missed"
        if read := self.frames.reading(frame.stamp_s):
            cards = sorted(read.found.cards, key=attrgetter("confidence"))
            best = {card_name(card.symbol): card.confidence for card in cards}
            t, found = read.t, ", ".join(f"{name} at {best[name]:.2f}" for name in best)
            caption += f"; found {found or 'no card'}"
        self._keep(t, caption, frame.jpeg, frame.obstacle)

    def _keep(self, t: float, caption: str, jpeg: bytes, missed: int | None = None) -> None:
        if self._window.covers(t):
            self._photo_bytes += len(jpeg) + 2**14
            if self._photo_bytes <= MAX_PHOTO_BYTES:
                self.photos.append(Picture(t, caption, jpeg, missed))
            else:
                self.photos_omitted += 1


class SensorStats(Listener):
    """None stands for a sensor that never gave a value."""

    def __init__(self) -> None:
        self.least_range_m: dict[str, float | None] = dict.fromkeys(_RANGES.values())
        self.battery_v: dict[str, float | None] = dict.fromkeys(("first", "least", "last"))
        self.listen(topics.BATTERY, self._on_battery)
        for topic, name in _RANGES.items():
            self.listen(topic, partial(self._on_range, name))

    def _on_battery(self, _: float, battery: Battery) -> None:
        if (volts := battery.voltage_v) is not None:
            if self.battery_v["first"] is None:
                self.battery_v["first"] = volts
            self.battery_v |= {"least": _least(self.battery_v["least"], volts), "last": volts}

    def _on_range(self, name: str, _: float, reading: Range) -> None:
        if reading.distance_m is not None:
            self.least_range_m[name] = _least(self.least_range_m[name], reading.distance_m)


def _least(so_far: float | None, value: float) -> float:
    return value if so_far is None else min(so_far, value)
