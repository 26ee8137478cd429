"""The battery's voltage and the least ranges over a recording."""

from functools import partial

from paddock_core.signals import Battery, Range
from paddock_missions.explanation import Listener
from paddock_ros import topics

_RANGES = {
    topics.RANGE_FRONT: "front",
    topics.RANGE_FILTERED: "front_filtered",
    topics.RANGE_LEFT: "left",
    topics.RANGE_RIGHT: "right",
}


class SensorStats(Listener):
    """None stands for a sensor that never gave a value."""

    def __init__(self) -> None:
        super().__init__()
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
