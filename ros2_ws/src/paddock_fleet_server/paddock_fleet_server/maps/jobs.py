"""What the map worker's process does.

The server imports this module to name a job. The checks drive a controller, and the readers are
large, so each job imports them only when it runs.
"""

import hashlib
from collections import OrderedDict
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.site.centreline import Centreline
from paddock_core.site.site_map_file import MAX_PROBLEMS
from paddock_maps.checks.findings import Findings
from paddock_maps.track import Imported, TrackSet

if TYPE_CHECKING:
    from paddock_maps.checks.drive import Stray

_DRIVES_KEPT = 256
_driven: OrderedDict[bytes, "list[Stray]"] = OrderedDict()


def serve(connection: Connection) -> None:
    with suppress(EOFError, ConnectionError):  # the server has ended
        while True:
            job, arguments = connection.recv()
            try:
                connection.send(job(*arguments))
            except InputError as error:
                connection.send(error)


def conflicts(body: bytes) -> Findings:
    from paddock_maps.checks.check import check_conflicts, read_for_check

    return check_conflicts(read_for_check(body))


def check(body: bytes, vehicle: Settings) -> Findings:
    from paddock_maps.checks.check import check_map, read_for_check

    return check_map(read_for_check(body), vehicle, _drive_once)


def import_map(tracks: bytes | TrackSet, name: str | None, source: str) -> Imported:
    from paddock_maps.importing.importer import import_tracks
    from paddock_maps.readers.read_track import read_tracks

    return import_tracks(read_tracks(tracks) if isinstance(tracks, bytes) else tracks, name, source)


def _drive_once(line: Centreline, vehicle: Settings) -> "list[Stray]":
    """An edit leaves most lines as they were, and publishing follows a check of the same map."""
    from paddock_maps.checks.drive import strays_on

    key = hashlib.sha256(repr((line.points, line.loop, vehicle)).encode()).digest()
    if key not in _driven:
        _driven[key] = list(islice(strays_on(line, vehicle), MAX_PROBLEMS))
    _driven.move_to_end(key)
    if len(_driven) > _DRIVES_KEPT:
        _driven.popitem(last=False)
    return _driven[key]
