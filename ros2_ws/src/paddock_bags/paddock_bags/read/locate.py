"""Finds the MCAP files, and the run's own notes, behind the path that a user gives."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from paddock_bags.read.bag_files import files_of, first_time_ns
from paddock_bags.read.catalogue import NewerFormatError, Run, read_run
from paddock_bags.read.foreign_bags import describe
from paddock_bags.run_folder import BAG, DRAFT, METADATA, ROBOT_YAML, RUN_INFO
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.robot_yaml import load_settings

_NOT_CLOSED = "the recorder is still running, was killed or lost power"


@dataclass(frozen=True, slots=True)
class Recording:
    """`path` is the run, bag or file. `chosen_from` counts the runs of which it is the newest."""

    path: Path
    files: tuple[Path, ...]
    chosen_from: int = 0
    choice: str = ""
    """Tells the user which was chosen from a folder of runs."""

    @property
    def run(self) -> Path | None:
        """The run's folder, if the files lie in one."""
        bag = self.files[0].parent.resolve()
        return bag.parent if bag.name == BAG and (bag.parent / RUN_INFO).exists() else None

    @property
    def name(self) -> str:
        return (self.run or self.path.resolve()).name


@dataclass(frozen=True, slots=True, kw_only=True)
class RunNotes:
    """What lies beside the bag. `end_reason` tells why the recording ends where it does."""

    end_reason: str = ""
    problems: tuple[str, ...] = ()
    settings: Settings | None = None


def locate(path: Path) -> Recording:
    try:
        if path.name == METADATA and path.is_file():
            return locate(path.parent)
        if path.is_file():
            return Recording(path, (path,))
        if files_of(path):
            return Recording(path, ordered_files(path))
        parts = sorted(path.iterdir())
        runs = [
            part for part in parts if part.name[0] != DRAFT and part.is_dir() and files_of(part)
        ]
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    if runs:
        newest, later = _newest(runs)
        choice = f"The newest run of {len(runs)} is {newest}"
        choice += f"; what came after it is in {later}" if later else ""
        return Recording(newest, ordered_files(newest), len(runs), choice)
    if old := next((part for part in parts if part.suffix.lower() == ".bag"), None):
        return Recording(old, (old,))  # for the reader to say what it is
    raise InputError(
        f"{path}: holds no MCAP file and no .db3; give a run, its bag folder, or a folder of runs"
    )


def ordered_files(folder: Path) -> tuple[Path, ...]:
    """A run's files are numbered as they were written, even if its clock was set back.

    Another split bag's numbers need not follow its times. Its files with no message go last.
    """
    files = files_of(folder)
    if len(files) == 1 or Recording(folder, files).run:
        return files
    return tuple(sorted(files, key=first_time_ns))


def _newest(folders: list[Path]) -> tuple[Path, Path | None]:
    """The last real run, and the last folder after it that is not idle."""
    if not any((folder / RUN_INFO).exists() for folder in folders):
        return max(reversed(folders), key=_start_s), None
    later = None
    for folder in reversed(folders):
        try:
            run = read_run(folder)
        # Whoever reads that run will say what is wrong with its notes.
        except InputError:
            run = Run(folder, {})
        if run.is_real:
            return folder, later
        later = later or (None if run.idle else folder)
    return later or folders[-1], None


def _start_s(bag: Path) -> float:
    """A recorder that was killed has written no metadata, and its bag is the one to explain."""
    if started := describe(bag).started:
        return datetime.fromisoformat(started).timestamp()
    first_s = first_time_ns(files_of(bag)[0]) / 1e9
    return first_s if math.isfinite(first_s) else -math.inf


def read_notes(recording: Recording) -> RunNotes:
    """The bag is the evidence, so a damaged file beside it is only reported."""
    if (folder := recording.run) is None:
        return RunNotes(problems=describe(recording.path).problems)
    settings, end_reason, problems = None, "", []
    try:
        settings = load_settings(folder / ROBOT_YAML)
    except InputError as error:
        problems.append(f"{error}; a picture shows the default car")
    try:
        info = read_run(folder).info
        end_reason = str(info.get("end_reason") or "") if info.get("ended") else _NOT_CLOSED
    except NewerFormatError:
        raise
    except InputError as error:
        problems.append(str(error))
    return RunNotes(end_reason=end_reason, problems=tuple(problems), settings=settings)
