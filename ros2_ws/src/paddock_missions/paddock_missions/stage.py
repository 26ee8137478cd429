"""The ground on which the simulator tries a mission. It needs no simulator to be imported."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from paddock_core.arena.layout import Arena
from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_ros.channels import Topic

Note = Callable[[str], None]
"""Is told each warning about a layout file."""
Heard = Mapping[Topic[Any], Sequence[Any]]


class Stage:
    """Open ground, with the car at the origin. A sweep pickles it, for another process."""

    name = "generated"
    start = Pose()
    blocks: Sequence[Block] = ()
    symbols: Mapping[int, int] = {}
    """The true card of each obstacle that is to be read."""
    arena: Arena | None = None
    """The layout that the tablet sends before START."""
    watched: Collection[Topic[Any]] = ()
    """The topics whose messages its scorer finds in `Evidence.heard`."""
    warning = ""
    document: object = None
    """The JSON, kept in a run as `file_name`, of which `load` makes this stage again."""
    file_name = "layout.json"

    def __init__(self, settings: Settings) -> None:
        """With no file. Whatever is random follows from `settings.sim.seed`."""
        self.settings = settings

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        raise InputError(f"{file}: the mission {settings.sim.task!r} takes no layout file")

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """For a node of the simulator, which knows only `sim.arena` and the seed."""
        file = settings.sim.arena
        return cls.load(Path(file), settings, lambda _: None) if file else cls(settings)

    @classmethod
    def standard(cls, settings: Settings) -> Sequence[Self]:
        """What a sweep with neither files nor seeds runs, in the place of generated stages."""
        return ()

    def sweep_keys(self, heard: Heard) -> dict[str, object]:
        """What a sweep's JSON says of one run, beside its verdict."""
        return {"layout": self.name}
