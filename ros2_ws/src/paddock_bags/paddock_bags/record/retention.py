"""Removes old runs: on request, or to keep what a vehicle records unattended within a size."""

import logging
import os
import shutil
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from paddock_bags.read.catalogue import Run, newest, runs_in
from paddock_bags.run_folder import BAG, DRAFT, RUN_INFO, has_additions
from paddock_core.disk import locked
from paddock_core.errors import InputError

PART_S = 3600.0
"""A recording that no task needs whole goes on in a new folder after this long."""
_LEAST_PARTS = 8
# A recorder on another machine holds no lock here.
_SPARED_FOR_S = 60.0
# A simulated floor's robots, in `robots/SERIAL/RUN`, are a part of its run.
_ROBOTS = "robots"
_LOG = logging.getLogger(__name__)


class Retention:
    """Removes only a folder that lies where its notes say `expires_on`, and as it was recorded."""

    def __init__(self, runs_dir: Path, max_gb: float) -> None:
        self._machine = socket.gethostname()
        self.part_bytes = max_gb * 1e9 / _LEAST_PARTS
        self._runs_dir, self._max_gb = runs_dir, max_gb

    def place_of(self, folder: Path) -> str:
        return f"{self._machine}:{folder.with_name(folder.name.removeprefix(DRAFT))}"

    def make_room(self) -> None:
        """For one more part. Hours in which nothing happened go first."""
        try:
            runs = runs_in(self._runs_dir)[0] if self._runs_dir.exists() else []
            runs = sorted(filter(self._expires, runs), key=lambda run: not run.idle)
            room_bytes = self._max_gb * 1e9 - self.part_bytes
            while runs and (room_bytes := room_bytes - runs[-1].size_bytes) >= 0:
                runs.pop()
            for run, spared in clean(runs, keep=0):
                if not spared:
                    _LOG.info("%s is removed: recorder.max_gb is %g", run.folder, self._max_gb)
        except (InputError, OSError) as error:
            _LOG.warning("Old recordings cannot be removed: %s", error)

    def _expires(self, run: Run) -> bool:
        in_place = run.info.get("expires_on") == self.place_of(run.folder)
        return in_place and not has_additions(run.folder)


def clean(runs: list[Run], keep: int, dry_run: bool = False) -> Iterator[tuple[Run, str]]:
    """Remove all but the newest, and yield each of them with why it was spared, if it was."""
    for run in runs[: len(runs) - len(newest(runs, keep))]:
        try:
            with locked(run.folder):
                spared = _why_spare(run)
                if not (spared or dry_run):
                    _remove(run.folder)
        except BlockingIOError:
            spared = "it is being written"
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be removed: {error.strerror}") from error
        yield run, spared


def _why_spare(run: Run) -> str:
    if not run.info.get("ended") and time.time() - run.written_s() < _SPARED_FOR_S:
        return "it was being written a moment ago"
    if not (run.folder / BAG).is_dir():
        return f"it has no {BAG} folder, so it may be no run"
    for folder, _, names in os.walk(run.folder):
        parts = Path(folder).relative_to(run.folder).parts
        if RUN_INFO in names and parts and not (len(parts) == 3 and parts[0] == _ROBOTS):
            return "it holds another run"
    return ""


def _remove(folder: Path) -> None:
    """Its notes go last, so that a run that is half removed is still known for one."""
    for part in sorted(
        folder.iterdir(), key=lambda part: (part.name == RUN_INFO, part.name == BAG)
    ):
        shutil.rmtree(part) if part.is_dir() and not part.is_symlink() else part.unlink()
    folder.rmdir()
