"""Finds the MCAP files, and the run's own notes, behind the path that a user gives."""

import re
from dataclasses import dataclass
from pathlib import Path

from paddock_bags.run_folder import BAG, FORMAT_VERSION, ROBOT_YAML, RUN_INFO
from paddock_core.errors import InputError
from paddock_core.settings.robot_yaml import load_settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.text_file import parse_yaml, read_text


@dataclass(frozen=True, slots=True)
class Recording:
    """`path` is the run, bag or file. `chosen_from` counts the runs of which it is the newest."""

    path: Path
    files: tuple[Path, ...]
    chosen_from: int = 0


@dataclass(frozen=True, slots=True)
class RunNotes:
    """What lies beside the bag. `closed` is None where nothing says whether it was."""

    vehicle: Vehicle
    closed: bool | None = None
    end_reason: str | None = None
    problems: tuple[str, ...] = ()


def locate(path: Path) -> Recording:
    try:
        if path.is_file():
            return Recording(path, (path,))
        if files := _files_of(path):
            return Recording(path, files)
        parts = sorted(path.iterdir())
        runs = [part for part in parts if part.is_dir() and _files_of(part)]
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    if runs:
        return Recording(runs[-1], _files_of(runs[-1]), len(runs))
    if any(part.suffix in (".db3", ".zstd") for part in parts):
        raise InputError(f"{path}: this bag is not plain MCAP; change it with `ros2 bag convert`")
    raise InputError(f"{path}: holds no MCAP file; give a run, its bag folder, or a folder of runs")


def read_notes(recording: Recording) -> RunNotes:
    """The bag is the evidence, so a damaged file beside it is only reported."""
    folder = recording.files[0].resolve().parent.parent
    if recording.files[0].resolve().parent.name != BAG or not (folder / RUN_INFO).exists():
        return RunNotes(Vehicle())
    problems = []
    try:
        vehicle = load_settings(folder / ROBOT_YAML).vehicle
    except InputError as error:
        vehicle = Vehicle()
        problems.append(f"{error}; a picture shows the default car")
    try:
        info = parse_yaml(read_text(folder / RUN_INFO))
        if not isinstance(info, dict) or "format_version" not in info:
            raise InputError("it has no format_version")
    except InputError as error:
        return RunNotes(vehicle, problems=(*problems, f"{folder / RUN_INFO}: {error}"))
    if str(version := info["format_version"]) != str(FORMAT_VERSION):
        raise InputError(
            f"{folder / RUN_INFO}: format_version is {version!r}; "
            f"this Paddock reads {FORMAT_VERSION}"
        )
    reason = str(info["end_reason"]) if info.get("end_reason") else None
    return RunNotes(vehicle, bool(info.get("ended")), reason, tuple(problems))


def _files_of(folder: Path) -> tuple[Path, ...]:
    bag = folder / BAG if (folder / BAG).is_dir() else folder
    # macOS leaves `._name` beside each file that it copies to a memory stick.
    files = [f for f in bag.iterdir() if f.suffix.lower() == ".mcap" and f.name[0] != "."]
    return tuple(sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.name)))
