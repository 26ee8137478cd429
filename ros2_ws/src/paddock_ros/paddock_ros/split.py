"""What a car and its laptop know of each other. Neither compares its clock with the other's."""

import math

from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, value_of
from paddock_core.settings.robot_yaml import yaml_value
from paddock_core.signals import Health, Level
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_ros.component import Component

_SHARED = ("vehicle.", "tracker.", "obstacle_stop.", "planner.", "task2.mode", "task2.margin_m")


def shared_settings(settings: Settings) -> str:
    """Those on which a path or the place of a card depends, one on each line."""
    names = (name for name in DECLARATIONS if name.startswith(_SHARED))
    return "\n".join(f"{name}: {yaml_value(value_of(settings, name))}" for name in names)


class SettingsCheck:
    """On the laptop: it works only for a car that has the same settings."""

    def __init__(self, settings: Settings) -> None:
        self.objection = "it has not heard the car"
        self._own = shared_settings(settings).splitlines()

    def hear(self, car_settings: str) -> None:
        theirs = set(car_settings.splitlines())
        other = next((line for line in self._own if line not in theirs), None)
        self.objection = f"it has `{other}`, unlike the car" if other else ""


class LaptopNode:
    """On the car: whether `owner` can leave its work to one of the laptop's nodes."""

    def __init__(
        self, owner: Component, name: str, heartbeat: Topic[Health], settings: Settings
    ) -> None:
        self._owner, self.name = owner, f"the laptop's {name}"
        self._silent_after_s = settings.split.silent_after_s
        self._health: Health | None = None
        self._heard_s = -math.inf
        self._told: str | None = None
        owner.outputs |= {topics.TABLET_STATUS}
        owner.listen(heartbeat, self._on_heartbeat)

    @property
    def objection(self) -> str:
        """Why the car must do the work itself, or nothing."""
        if self._health is None:
            return f"{self.name} has not been heard"
        if self._owner.now_s - self._heard_s > self._silent_after_s:
            return f"{self.name} has been silent for over {self._silent_after_s:g} s"
        return "" if self._health.ok else f"{self.name} reports: {self._health.reason}"

    def hear_answer(self) -> None:
        """A node that works sends no heartbeat meanwhile."""
        self._heard_s = self._owner.now_s

    def tell_change(self) -> None:
        if (objection := self.objection) != self._told:
            self._told = objection
            self._tell(Level.INFO, objection or f"{self.name} is ready")

    def tell_alone(self, work: str, why: str) -> None:
        self._tell(Level.WARN, f"the car {work} by itself: {why}")

    def _on_heartbeat(self, health: Health) -> None:
        self._health, self._heard_s = health, self._owner.now_s

    def _tell(self, level: Level, text: str) -> None:
        self._owner.log(level, text)
        self._owner.emit(topics.TABLET_STATUS, text)
