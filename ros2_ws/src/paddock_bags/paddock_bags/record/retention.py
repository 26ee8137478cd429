"""Keeps what a vehicle records unattended within a size, by removing its oldest hours."""

import logging
import socket
from pathlib import Path

from paddock_bags.store.catalogue import Run, clean, runs_in
from paddock_bags.store.run_folder import DRAFT, has_additions
from paddock_core.errors import InputError

PART_S = 3600.0
"""A recording that no task needs whole goes on in a new folder after this long."""
_LEAST_PARTS = 8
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
