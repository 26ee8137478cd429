"""Keeps the local stops on disk, so that they hold through a restart and a power cut.

The file exists only while such a stop is latched. In doubt, the vehicle starts stopped.
"""

import json
import logging
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgspec

from paddock_core.disk import sync, write_whole
from paddock_core.errors import InputError
from paddock_core.settings.devices import AUTO, SerialSettings
from paddock_core.settings.paths import setting_path
from paddock_core.signals import Stop, Stops
from paddock_core.text_file import parse_json, read_text
from paddock_ros.serial_wire import is_com_port

FORMAT_VERSION = 1
_VEHICLE_FILE = "~/.local/state/paddock/stops.json"
_DOUBT = "restart"
_LOG = logging.getLogger(__name__)


def stops_path(serial: SerialSettings) -> Path | None:
    """A simulated board's file lies beside its link, so that it shares none with a real one."""
    if (named := serial.stops_file.strip().lower()) == "none":
        return None
    if named not in (AUTO, ""):
        return setting_path("serial.stops_file", serial.stops_file)
    port = Path(serial.port)
    if port.is_relative_to("/dev/pts"):
        return None
    is_device = port.is_relative_to("/dev") and not port.is_relative_to("/dev/shm")
    if serial.finds_port or is_device or is_com_port(serial.port):
        return setting_path("serial.stops_file", _VEHICLE_FILE)
    return port.parent / f".{port.name}.stops.json"


def load_stops(path: Path | None) -> Stops:
    if path is None:
        return Stops()
    try:
        if os.path.lexists(path):
            return _parse(read_text(path))
        if not os.access(folder := _nearest_folder(path), os.W_OK | os.X_OK) or folder.is_file():
            raise InputError(f"{folder} cannot be written; change serial.stops_file")
    except (InputError, OSError, msgspec.ValidationError) as error:
        return Stops((Stop(_DOUBT, f"an earlier stop may be lost ({path}: {error}); send RESET"),))
    return Stops()


def store_stops(path: Path, stops: Stops) -> None:
    """A bad disk earns an error in the log and no exception: the same node carries the stop."""
    try:
        if not stops.latched:
            path.unlink(missing_ok=True)
            return
        is_new = not path.parent.exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        document = {"paddock_stops": FORMAT_VERSION, "stops": [*map(asdict, stops.latched)]}
        draft = path.with_name(f"{path.name}.tmp")
        write_whole(path, json.dumps(document) + "\n", draft, synced=True)
        if is_new:
            sync(*path.parents[1:])
    except OSError as error:
        _LOG.error("The stops cannot be kept in %s: %s", path, error.strerror)
        if stops.latched:
            # A full disk still takes an empty file, and that holds the vehicle too.
            with suppress(OSError):
                path.touch()
                sync(path.parent)


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in path.absolute().parents if os.path.lexists(folder))


def _parse(text: str) -> Stops:
    match parse_json(text):
        case {"paddock_stops": version, "stops": list(stops)} if version == FORMAT_VERSION:
            return Stops(msgspec.convert(stops, tuple[Stop, ...]))
    raise InputError(f"not a file of stops of format {FORMAT_VERSION}")
