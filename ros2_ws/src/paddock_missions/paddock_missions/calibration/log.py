"""What a fit needs of a drive, whether it was just driven or comes from a recording."""

from dataclasses import dataclass, field

from paddock_core.settings import Settings
from paddock_core.signals import Odometry, Range, Velocity
from paddock_core.vision import Detections


@dataclass(frozen=True, slots=True, kw_only=True)
class DriveLog:
    """The car ran with `settings`. A command's time is on the clock of the stamps."""

    settings: Settings
    commands: list[tuple[float, Velocity]] = field(default_factory=list)
    odometry: list[Odometry] = field(default_factory=list)
    echoes: list[Range] = field(default_factory=list)
    frames: list[Detections] = field(default_factory=list)
