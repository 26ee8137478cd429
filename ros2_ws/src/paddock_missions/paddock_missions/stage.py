"""The ground on which the simulator tries a mission. It needs no simulator to be imported."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from paddock_core.arena.layout import Arena
from paddock_core.arena.task2 import Bounds
from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_ros.channels import Topic

Note = Callable[[str], None]
"""Is told each warning about a layout file."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    """Open ground, with the car at the origin. A mission overrides what it needs.

    A sweep sends each stage to another process, so it must be one that `pickle` can take.
    """

    file_name: ClassVar[str] = "layout.json"
    """Of the `document` in a run's folder."""
    watched: ClassVar[Collection[Topic[Any]]] = ()
    """The topics whose messages its scorer finds in `Evidence.heard`."""

    settings: Settings
    name: str = "generated"

    @classmethod
    def load(cls, file: Path, settings: Settings, note: Note) -> Self:
        raise InputError(f"{file}: the mission {settings.sim.task!r} takes no layout file")

    @classmethod
    def generate(cls, settings: Settings) -> Self:
        """With no file. Whatever is random follows from `settings.sim.seed`."""
        return cls(settings=settings)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """For a node of the simulator, which knows only `sim.arena` and the seed."""
        file = settings.sim.arena
        return cls.load(Path(file), settings, lambda _: None) if file else cls.generate(settings)

    @classmethod
    def standard(cls, settings: Settings) -> Sequence[Self]:
        """What a sweep with neither files nor seeds runs, in the place of generated stages."""
        return ()

    @property
    def start(self) -> Pose:
        return Pose()

    @property
    def blocks(self) -> Sequence[Block]:
        return ()

    @property
    def symbols(self) -> Mapping[int, int]:
        """The true card of each obstacle that is to be read."""
        return {}

    @property
    def arena(self) -> Arena | None:
        """The layout that the tablet sends before START."""
        return None

    @property
    def document(self) -> object:
        """As JSON, what `load` makes this stage of again; None if the seed is enough."""
        return None

    @property
    def warning(self) -> str:
        """What is wrong with the settings for this stage, though it can be run."""
        return ""

    @property
    def solids(self) -> dict[str, Bounds]:
        return {block.name or f"block {n}": block.bounds for n, block in enumerate(self.blocks, 1)}

    def sweep_keys(self, heard: Mapping[Topic[Any], Sequence[Any]]) -> dict[str, object]:
        """What a sweep's JSON says of one run, beside its verdict."""
        return {"layout": self.name}
