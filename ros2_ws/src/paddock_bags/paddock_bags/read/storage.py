"""What the readers of MCAP and of SQLite files have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

Stored = tuple[int, int, int, int, bytes | memoryview]
"""A message: stream id, sequence number, times of logging and of publishing, and bytes."""


@dataclass(frozen=True, slots=True)
class Definition:
    """A message type, as the file describes it."""

    name: str
    encoding: str
    text: bytes


@dataclass(frozen=True, slots=True)
class Stream:
    topic: str
    encoding: str
    definition: Definition | None
    metadata: Mapping[str, str] = field(default_factory=dict)


class Storage(ABC):
    """One file of a bag. `streams` and the findings fill as it is read."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.streams: dict[int, Stream] = {}
        self.cut_short = False
        self.skipped: Counter[str] = Counter()

    @abstractmethod
    def __iter__(self) -> Generator[Stored, None, None]: ...
