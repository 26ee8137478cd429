"""The workshop's process: takes jobs from its input until that closes."""

import hashlib
import os
import pickle
import signal
import sys
from collections import OrderedDict
from collections.abc import Callable
from itertools import islice

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.site.centreline import Centreline
from paddock_core.site.site_map_file import MAX_PROBLEMS
from paddock_fleet_server.maps.pipe import HEADER_BYTES, framed
from paddock_maps.checks.check import check_conflicts, check_map, read_for_check
from paddock_maps.checks.drive import Stray, strays_on
from paddock_maps.checks.findings import Findings
from paddock_maps.importing.importer import import_tracks
from paddock_maps.readers.read_track import read_tracks
from paddock_maps.track import Imported

_NICENESS = 2
_DRIVES_KEPT = 256
_driven: OrderedDict[bytes, list[Stray]] = OrderedDict()


def conflicts(body: bytes) -> Findings:
    return check_conflicts(read_for_check(body))


def check(body: bytes, vehicle: Settings) -> Findings:
    return check_map(read_for_check(body), vehicle, _drive_once)


def import_file(data: bytes, name: str | None, source: str) -> Imported:
    return import_tracks(read_tracks(data), name, source)


def _drive_once(line: Centreline, vehicle: Settings) -> list[Stray]:
    """An edit leaves most lines as they were, and publishing follows a check of the same map."""
    key = hashlib.sha256(repr((line.points, line.loop, vehicle)).encode()).digest()
    if key not in _driven:
        _driven[key] = list(islice(strays_on(line, vehicle), MAX_PROBLEMS))
    _driven.move_to_end(key)
    if len(_driven) > _DRIVES_KEPT:
        _driven.popitem(last=False)
    return _driven[key]


_JOBS: dict[str, Callable[..., object]] = {
    job.__name__: job for job in (conflicts, check, import_file, import_tracks)
}


def _serve() -> None:
    os.nice(_NICENESS)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a server that was killed needs no answer
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    while header := questions.read(HEADER_BYTES):
        job, arguments = pickle.loads(questions.read(int.from_bytes(header)))
        try:
            answer = _JOBS[job](*arguments)
        except InputError as error:
            answer = error
        answers.write(framed(answer))
        answers.flush()


if __name__ == "__main__":
    _serve()
