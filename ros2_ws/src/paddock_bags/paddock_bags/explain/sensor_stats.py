"""The battery's voltage and the least ranges over a recording."""

from typing import Any

from paddock_bags.read.bag_reader import Heard
from paddock_ros import topics
from paddock_ros.channels import Topic

_RANGES = {
    topics.RANGE_FRONT: "front",
    topics.RANGE_FILTERED: "front_filtered",
    topics.RANGE_LEFT: "left",
    topics.RANGE_RIGHT: "right",
}
WATCHED: frozenset[Topic[Any]] = frozenset({*_RANGES, topics.BATTERY})


class Gauges:
    """A gauge that never gave a value is None."""

    def __init__(self) -> None:
        self.least_range_m: dict[str, float | None] = dict.fromkeys(_RANGES.values())
        self.battery_v: dict[str, float | None] = dict.fromkeys(("first", "least", "last"))

    def hear(self, heard: Heard) -> None:
        if heard.topic is topics.BATTERY and (volts := heard.value.voltage_v) is not None:
            first = self.battery_v["first"]
            self.battery_v = {
                "first": volts if first is None else first,
                "least": _least(self.battery_v["least"], volts),
                "last": volts,
            }
        elif (name := _RANGES.get(heard.topic)) and heard.value.distance_m is not None:
            self.least_range_m[name] = _least(self.least_range_m[name], heard.value.distance_m)


def _least(so_far: float | None, value: float) -> float:
    return value if so_far is None else min(so_far, value)
