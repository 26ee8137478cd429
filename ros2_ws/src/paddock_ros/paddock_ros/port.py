"""The channels between a component and the serial port that it owns."""

from dataclasses import dataclass
from enum import Enum

from paddock_core.signals import Health
from paddock_ros.channels import Channel

URGENT_REPEAT_S = 0.003


class Priority(Enum):
    PERISHABLE = "dropped while earlier bytes still wait: a newer one follows"
    NORMAL = "queued"
    URGENT = "replaces all that is queued, and goes out again after a pause of 3 ms"


@dataclass(frozen=True, slots=True)
class Write:
    data: bytes
    priority: Priority = Priority.NORMAL


class Port:
    """`state` comes whenever the port opens or fails. What is sent to a closed port is lost."""

    def __init__(self, name: str) -> None:
        self.state = Channel[Health](f"{name}:state")
        self.received = Channel[bytes](f"{name}:received")
        self.send = Channel[Write](f"{name}:send")
