"""The tracker: the plug-in that `tracker.plugin` names, and the check of what it answers."""

import math
from dataclasses import dataclass
from typing import Protocol

from paddock_control.actuators import CarState
from paddock_control.segment import Segment
from paddock_core.errors import InputError
from paddock_core.plugins import load_plugin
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


class TrackerError(InputError):
    """The plug-in raised, or gave an answer that is no number."""


class Tracker:
    def __init__(self, settings: Settings) -> None:
        self._name = settings.tracker.plugin
        make = load_plugin("tracker", self._name)
        try:
            self._plugin: TrackerPlugin = make(settings)
        except Exception as error:
            raise self._failure(repr(error)) from error

    def steer(self, car: CarState, segment: Segment, place_m: float) -> Steer:
        try:
            steer = self._plugin.steer(car, segment, place_m)
            if math.isfinite(steer.curvature) and steer.limit_mps >= 0:
                # Another kind of number, such as numpy's, would pass into every later command.
                return Steer(curvature=float(steer.curvature), limit_mps=float(steer.limit_mps))
        except Exception as error:
            raise self._failure(repr(error)) from error
        raise self._failure(f"it answered {steer}")

    def _failure(self, cause: str) -> TrackerError:
        return TrackerError(f"the tracker {self._name!r} failed: {cause}")
