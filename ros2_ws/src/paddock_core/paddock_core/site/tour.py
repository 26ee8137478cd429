"""What a robot on a tour of named stops reports."""

from dataclasses import dataclass
from enum import Enum


class Milestone(Enum):
    SET_OFF = "SET_OFF"
    SERVED = "SERVED"
    FELL_BACK = "FELL_BACK"
    BACKED_OFF = "BACKED_OFF"
    CHARGING = "CHARGING"
    CHARGED = "CHARGED"


@dataclass(frozen=True, slots=True)
class TourEvent:
    """`after_s` runs from the moment when the robot was ready to leave for `place`."""

    milestone: Milestone
    place: str
    after_s: float
    detail: str = ""
