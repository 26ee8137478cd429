"""A node's settings, from its ROS parameters. It declares the sections that its code reads."""

from collections import deque
from collections.abc import Callable
from dataclasses import fields

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, value_of
from paddock_core.settings.robot_yaml import from_parameters

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class Parameters:
    """One file serves all nodes. So each checks every key, also those that are another's."""

    def __init__(self, node: Node) -> None:
        given = {
            name: parameter.value
            for name, parameter in node.get_parameters_by_prefix("").items()
            if not name.startswith(_ROS_OWN)
        }
        self._node, self._all = node, from_parameters(given)
        for name in given:
            node.undeclare_parameter(name)
        self._used = deque[str]()
        self.settings = _watched(self._all, self._used.append)

    def declare_used(self) -> None:
        """On the node's own thread, whichever thread read them."""
        while self._used:
            prefix = f"{self._used.popleft()}."
            for name, declaration in DECLARATIONS.items():
                if name.startswith(prefix) and not self._node.has_parameter(name):
                    about = ParameterDescriptor(description=declaration.help, read_only=True)
                    value = value_of(self._all, name)
                    self._node.declare_parameter(name, value, about, ignore_override=True)


def _watched(settings: Settings, on_first_read: Callable[[str], None]) -> Settings:
    """A copy whose sections are filled in as they are first read."""
    sections = {section.name: getattr(settings, section.name) for section in fields(settings)}

    class WatchedSettings(Settings):
        __slots__ = ()

        def __getattr__(self, name: str) -> object:
            if name not in sections:
                raise AttributeError(f"the settings have no {name}")
            object.__setattr__(self, name, sections[name])
            on_first_read(name)
            return sections[name]

    return object.__new__(WatchedSettings)
