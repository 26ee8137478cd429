"""What a cart is doing with its day. Its `state` says only whether it moves, and what holds it."""

from enum import StrEnum, auto


class Activity(StrEnum):
    DRIVING = auto()
    WAITING = auto()  # in a waiting zone, or before a closed road
    PAUSED = auto()  # by its players
    QUEUEING = auto()
    HOME = auto()
    CHARGING = auto()
    STUCK = auto()
    SUSPENDED = auto()  # it has somewhere to go, and waits for a resume
    IDLE = auto()  # it has nowhere to go, and is not at home
