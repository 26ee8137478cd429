"""The folder of one run: its name, its parts and its `run_info.yaml`."""

import logging
import subprocess
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

import yaml

from paddock_core.disk import write_whole

FORMAT_VERSION = 1
RUN_INFO, ROBOT_YAML, PHOTOS = "run_info.yaml", "robot.yaml", "photos"
BAG, METADATA = "bag", "metadata.yaml"
PATH_PLOT, REPORT = "path.png", "report.html"
DRAFT = "."
"""Begins the name of a folder until it is a whole run, so that a kill leaves no half of one."""
CONTINUED = "continued in the next folder"
"""The `end_reason` of a part of a long recording."""
_NEW = ".new"


def make_run_folder(runs_dir: Path) -> Path:
    """A new draft, named by the time in UTC so that names sort by age."""
    runs_dir.mkdir(parents=True, exist_ok=True)
    while True:
        folder = runs_dir / datetime.now(UTC).strftime(f"{DRAFT}%Y-%m-%d_%H-%M-%S_%f")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        (folder / BAG).mkdir()
        (folder / PHOTOS).mkdir()
        return folder


def has_additions(folder: Path) -> bool:
    """Whether somebody other than the recorder has put something in it."""
    # A kill may leave the draft of the notes.
    parts = {part.name for part in folder.iterdir() if part.suffix != _NEW}
    return not parts <= {RUN_INFO, ROBOT_YAML, BAG, PHOTOS} or any((folder / PHOTOS).glob("*"))


def photo_in(run: Path, name: str) -> Path | None:
    """The name is a recording's, from any system, and must not bring a file from elsewhere."""
    last = "".join(filter(str.isprintable, PureWindowsPath(name).name))[:50]
    photo = run / PHOTOS / last
    return photo if photo.is_file() and not photo.is_symlink() else None


def write_run_info(folder: Path, info: Mapping[str, object]) -> None:
    document = {"format_version": FORMAT_VERSION, **info}
    replace_text(folder / RUN_INFO, yaml.safe_dump(document, sort_keys=False, allow_unicode=True))


def replace_text(path: Path, text: str) -> None:
    """A kill or a full disk leaves the old text or the new, never a part."""
    write_whole(path, text, path.with_suffix(_NEW))


def wall_time() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def describe_checkout(code: Path = Path(__file__)) -> dict[str, object]:
    """The commit and the changed files of the Paddock checkout in which `code` lies, if any."""
    for root in code.resolve().parents:
        if (root / ".git").exists() and (root / "ros2_ws/src/paddock_bags").is_dir():
            try:
                commit = _git(root, "rev-parse", "HEAD").strip()
                changes = _git(root, "status", "--porcelain", "--no-renames", "-z").split("\0")
                return {"git_commit": commit, "dirty_files": [line[3:] for line in changes if line]}
            except (OSError, subprocess.SubprocessError) as error:
                logging.getLogger(__name__).warning("The run will name no commit: %s", error)
    return {"git_commit": None, "dirty_files": []}


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    done = subprocess.run(command, capture_output=True, check=True, timeout=10)
    return done.stdout.decode(errors="replace")
