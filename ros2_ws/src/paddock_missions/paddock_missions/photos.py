"""The channels on which a mission has its photographs put on disk."""

from dataclasses import dataclass

from paddock_core.arena.observation import Observation, Target
from paddock_ros.channels import Channel

ASK_AGAIN_S = 0.4
"""How long a mission waits for a photograph, before it asks for that of a later frame."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    run_folder: str
    obstacle: int
    observation: Observation


@dataclass(frozen=True, slots=True)
class Sheet:
    run_folder: str
    targets: tuple[Target, ...]


@dataclass(frozen=True, slots=True)
class Saved:
    """`file` is the annotated photograph, or empty where `error` says why there is none."""

    file: str
    error: str = ""


SAVE = Channel[Snapshot]("photos:save")
SAVED = Channel[Saved]("photos:saved")
TILE = Channel[Sheet]("photos:tile")
