"""Writes the robot.yaml of a calibrated car, and loses nothing that the file held."""

import os
import shutil
import stat
from itertools import count
from pathlib import Path

from paddock_core.disk import write_whole
from paddock_core.errors import InputError, os_errors_as
from paddock_core.settings import Settings
from paddock_core.settings.robot_yaml import dump_settings


def check_writable(file: Path) -> None:
    """Before the drive, which would otherwise be for nothing."""
    with os_errors_as(f"--write {file}"):
        target = file.resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"--write {file}: that is no plain file; name a robot.yaml")
        if target.with_name("run_info.yaml").exists():
            raise InputError(f"--write {file}: that is in a recorded run; name another folder")
        if not target.parent.is_dir():
            raise InputError(f"--write {file}: there is no folder {target.parent}")
        if not all(os.access(p, os.W_OK) for p in (target.parent, target) if p.exists()):
            raise InputError(f"--write {file}: it or its folder may not be written")


def write_settings(file: Path, settings: Settings) -> Path | None:
    """Returns where the file's earlier text is kept, with its comments, if there was one."""
    target, mode, kept = file.resolve(), 0o666, None
    draft = target.with_name(f".{target.name}.new")
    with os_errors_as(f"--write {file}"):
        if target.exists():
            mode, kept = stat.S_IMODE(target.stat().st_mode), _free_name(target)
            shutil.copy2(target, kept)
        write_whole(target, dump_settings(settings), draft, mode, synced=True)
    return kept


def _free_name(file: Path) -> Path:
    names = (file.with_name(f"{file.name}.{number}.bak") for number in count(1))
    return next(name for name in names if not name.exists())
