"""Keeps a vehicle on its map, and stops one that has lost its place until a person lets it go."""

from collections.abc import Callable
from functools import partial
from typing import Any

from paddock_core.settings import Settings
from paddock_core.signals import Level, Stop
from paddock_core.site.route import PLACE
from paddock_missions.locating.locator import Locator
from paddock_ros import topics
from paddock_ros.component import Component


class Localization(Locator):
    """In a fleet `resume` clears its stop. With no broker it is a local one, for `RESET`."""

    def __init__(self, mission: Component, settings: Settings) -> None:
        super().__init__(settings)
        self._mission, self._stopped = mission, False
        mission.outputs |= {topics.MAP_TO_ODOM, topics.ESTOP}
        mission.listen(topics.ODOM, self.hear_odometry)
        if settings.route.map_pose:
            mission.listen(topics.MAP_POSE, partial(self._follow, self.hear_map_pose))
        else:
            mission.listen(topics.HEADING, lambda yaw: self.hear_heading(yaw, mission.now_s))
            mission.listen(topics.FIX, partial(self._follow, self.hear_fix))

    def stop_if_lost(self, released: bool) -> str:
        """Why it has stopped the vehicle, if it has. One that is not `released` may be carried."""
        if self.fault and not self._stopped and released:
            source = PLACE if self._settings.fleet.broker else "route"
            self._stopped = True
            self._mission.emit(topics.ESTOP, Stop(source, self.fault))
        elif self.fault and not self._stopped:
            self._mission.log(Level.WARN, f"Taking the new place while halted: {self.fault}")
            self.accept()
        return self.fault

    def clear_stop(self, _: None = None) -> None:
        if self._stopped:
            self._stopped = False
            self.accept()

    def _follow(self, hear: Callable[[Any, float], bool], fix: object) -> None:
        if hear(fix, self._mission.now_s):
            self._mission.emit(topics.MAP_TO_ODOM, self.map_to_odom)
