"""What the `metadata.yaml` of another recorder's bag says about it."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from paddock_bags.read.bag_files import ZSTD, files_of, files_of_kind, kind_of
from paddock_bags.run_folder import METADATA, RUN_INFO
from paddock_core.errors import InputError
from paddock_core.text_file import parse_yaml, read_text


class _Start(msgspec.Struct):
    nanoseconds_since_epoch: int


class _Duration(msgspec.Struct):
    nanoseconds: int


class _Information(msgspec.Struct):
    relative_file_paths: list[str]
    starting_time: _Start
    duration: _Duration


class _Metadata(msgspec.Struct):
    rosbag2_bagfile_information: _Information


@dataclass(frozen=True, slots=True)
class ForeignBag:
    """With no metadata, as after a kill, its times are unknown."""

    path: Path
    files: tuple[Path, ...]
    started: str = ""
    duration_s: float | None = None
    problems: tuple[str, ...] = ()


def describe(path: Path) -> ForeignBag:
    files = files_of(path) if path.is_dir() else (path,)
    others = {*files_of_kind(path, ".db3")} - {*files} if path.is_dir() else set()
    problems = _naming({file.name for file in others}, "only its MCAP files are read, and not")
    if not (path / METADATA).exists():
        return ForeignBag(path, files, problems=problems)
    try:
        said = msgspec.convert(parse_yaml(read_text(path / METADATA)), _Metadata)
        bag = said.rosbag2_bagfile_information
        start = datetime.fromtimestamp(bag.starting_time.nanoseconds_since_epoch / 1e9, UTC)
        duration_s = bag.duration.nanoseconds / 1e9
    except (ValueError, OverflowError, OSError) as error:
        return ForeignBag(path, files, problems=(*problems, f"{METADATA} is not used: {error}"))
    listed = {Path(name).name.removesuffix(ZSTD) for name in bag.relative_file_paths}
    read, unread = ({file.name.removesuffix(ZSTD) for file in each} for each in (files, others))
    problems += _naming(listed - read - unread, f"{METADATA} lists files that are missing:")
    problems += _naming(read - listed, f"files are read that {METADATA} does not list:")
    return ForeignBag(path, files, start.isoformat(timespec="seconds"), duration_s, problems)


def _naming(names: set[str], problem: str) -> tuple[str, ...]:
    shown = ", ".join(sorted(names)[:5]) + ", …" * (len(names) > 5)
    return (f"{problem} {shown}",) if names else ()


def bags_in(folder: Path) -> list[ForeignBag]:
    """The bag folders and lone files that are no runs, or the folder itself if it is a bag."""
    if (folder / METADATA).exists() and files_of(folder):
        return [describe(folder)]
    try:
        return [describe(part) for part in sorted(folder.iterdir()) if _is_bag(part)]
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error


def _is_bag(part: Path) -> bool:
    if part.name.startswith(".") or part.is_symlink():
        return False
    if part.is_dir():
        return os.access(part, os.R_OK) and not (part / RUN_INFO).exists() and bool(files_of(part))
    return kind_of(part) in (".mcap", ".db3")
