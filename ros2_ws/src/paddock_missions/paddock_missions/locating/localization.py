"""Stops a vehicle that has lost its place, until a person lets it go on."""

from paddock_core.settings import Settings
from paddock_core.signals import Level, Stop
from paddock_core.site.route import PLACE
from paddock_missions.locating.locator import Locator
from paddock_ros import topics
from paddock_ros.component import Component


class LostStop:
    """In a fleet `resume` clears its stop. With no broker it is a local one, for `RESET`."""

    def __init__(self, mission: Component, locator: Locator, settings: Settings) -> None:
        self._mission, self._locator = mission, locator
        self._source = PLACE if settings.fleet.broker else "route"
        self._latched = False

    def check(self, released: bool) -> str:
        """Why it has stopped the vehicle, if it has. One that is not `released` may be carried."""
        fault = self._locator.fault
        if fault and not self._latched:
            if not released:
                self._mission.log(Level.WARN, f"Taking the new place while halted: {fault}")
                self._locator.accept()
                return ""
            self._latched = True
            self._mission.emit(topics.ESTOP, Stop(self._source, fault))
        return fault

    def clear(self, _: None = None) -> None:
        if self._latched:
            self._latched = False
            self._locator.accept()
