"""The tracker: the plug-in that `tracker.plugin` names, and the check of what it answers."""

import math
from dataclasses import dataclass
from typing import Protocol

from paddock_control.actuators import CarState
from paddock_control.segment import Segment
from paddock_core.errors import InputError
from paddock_core.plugins import load_plugin, plugin_failure
from paddock_core.settings import Settings


@dataclass(frozen=True, slots=True, kw_only=True)
class Steer:
    """`curvature` is in 1/m, with the wheels to the left positive in either gear.

    The controller sets the speed. `limit_mps` can lower it, and below `tracker.crawl_mps` stops.
    """

    curvature: float
    limit_mps: float = math.inf


class TrackerPlugin(Protocol):
    """A class in the entry points `paddock.trackers`. It is made once, from the `Settings`."""

    def steer(self, car: CarState, segment: Segment, place_m: float) -> Steer:
        """`car` is predicted to when this answer acts, and is `place_m` along `segment`."""


class Tracker:
    """Raises `InputError` for a plug-in that raises, or whose answer is no number."""

    def __init__(self, settings: Settings) -> None:
        self._name = settings.tracker.plugin
        make = load_plugin("tracker", self._name)
        try:
            self._plugin: TrackerPlugin = make(settings)
        except Exception as error:
            raise plugin_failure("tracker", self._name, error) from error

    def steer(self, car: CarState, segment: Segment, place_m: float) -> Steer:
        try:
            steer = self._plugin.steer(car, segment, place_m)
            if not (math.isfinite(steer.curvature) and steer.limit_mps >= 0):
                raise InputError(f"it answered {steer}")
            # Another kind of number, such as numpy's, would pass into every later command.
            return Steer(curvature=float(steer.curvature), limit_mps=float(steer.limit_mps))
        except Exception as error:
            raise plugin_failure("tracker", self._name, error) from error
