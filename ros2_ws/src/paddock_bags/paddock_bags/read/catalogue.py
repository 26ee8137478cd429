"""The runs in a folder: which there are, and which is being written."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from paddock_bags.run_folder import CONTINUED, DRAFT, FORMAT_VERSION, RUN_INFO
from paddock_core.disk import locked
from paddock_core.errors import InputError, naming, os_errors_as
from paddock_core.text_file import parse_yaml, read_text


class State(StrEnum):
    CLOSED = "closed"
    RECORDING = "recording"
    CUT_SHORT = "cut short"


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path
    info: dict[str, Any]

    @property
    def idle(self) -> bool:
        """It was opened when the last run ended, and nothing has happened in it."""
        return self.info.get("idle") is True

    @property
    def is_real(self) -> bool:
        """It is not just the time after a run, in which the car stood or was driven by hand."""
        return not (self.idle or self.info.get("between_runs") is True)

    @property
    def size_bytes(self) -> int:
        return sum(stat.st_size for stat in _stats(self.folder))

    def state(self) -> State:
        try:
            with locked(self.folder):
                return State.CLOSED if self.info.get("ended") else State.CUT_SHORT
        except BlockingIOError:
            return State.RECORDING

    def written_s(self) -> float:
        return max((stat.st_mtime for stat in _stats(self.folder)), default=0.0)


def _stats(folder: Path) -> Iterator[os.stat_result]:
    for parent, _, names in os.walk(folder):
        for name in names:
            # The recorder renames its drafts all the time.
            with suppress(FileNotFoundError):
                yield os.lstat(f"{parent}/{name}")


def read_run(folder: Path) -> Run:
    with naming(folder / RUN_INFO):
        info = parse_yaml(read_text(folder / RUN_INFO))
        if not isinstance(info, dict) or "format_version" not in info:
            raise InputError("it has no format_version")
    if str(version := info["format_version"]) != str(FORMAT_VERSION):
        raise NewerFormatError(
            f"{folder / RUN_INFO}: format_version is {version!r}; "
            f"this Paddock reads {FORMAT_VERSION}"
        )
    return Run(folder, info)


class NewerFormatError(InputError):
    """The run is of a format that this Paddock does not know."""


def runs_in(folder: Path) -> tuple[list[Run], list[str]]:
    """The runs, oldest first, and what is wrong with any that cannot be read. Links are no runs."""
    with os_errors_as(f"{folder}: cannot be read"):
        parts = [part for part in folder.iterdir() if part.is_dir() and not part.is_symlink()]
    runs, problems = [], []
    for part in parts:
        try:
            if part.name[0] != DRAFT and (part / RUN_INFO).exists():
                runs.append(read_run(part))
        except (InputError, OSError) as error:
            problems.append(str(error))
    runs.sort(key=lambda run: (str(run.info.get("started", "")), run.folder.name))
    return runs, sorted(problems)


def newest(runs: list[Run], count: int) -> list[Run]:
    """So many real runs from the end, with all that lies between and after them."""
    real = [index for index, run in enumerate(runs) if run.is_real]
    return [] if not count else runs[real[-count] :] if len(real) >= count else runs


def parts_with(folder: Path) -> list[Path]:
    """The folders over which the cap has spread one recording, of which `folder` is one."""
    runs = {run.folder.name: run for run in runs_in(folder.parent)[0]}
    parts: dict[str, list[Path]] = {}
    # Sorted by name, which is finer than the time in the notes.
    for name, run in sorted(runs.items()):
        before = str(run.info.get("follows"))
        goes_on = before in parts and runs[before].info.get("end_reason") == CONTINUED
        parts[name] = parts[before] if goes_on else []
        parts[name].append(run.folder)
    return parts.get(folder.name, [folder])
