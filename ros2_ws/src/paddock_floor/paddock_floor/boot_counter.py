"""The number that rises with every start, even where the clock starts in 1970."""

import json
import logging
import os
from pathlib import Path
from urllib.parse import quote

from paddock_core.disk import write_whole
from paddock_core.errors import InputError
from paddock_core.text_file import parse_json, read_text
from paddock_floor.heartbeat import MAX_NUMBER

FORMAT_VERSION = 1
_FORMAT_KEY = "paddock_floor_boot"
_LOG = logging.getLogger(__name__)
_RISK = "If the clock is behind, peers will drop this device's heartbeats as replays"


def next_boot(folder: Path, serial: str, clock_s: float) -> int:
    """The last plus 1, or the clock if that is more. It is on disk before it is used.

    A bad disk earns a warning and no refusal: the same node carries the fleet's emergency stop.
    """
    path = folder / f"floor-boot-{quote(serial, safe='')[:200]}.json"
    try:
        last = _last_boot(path) if path.exists() else 0
    except (InputError, OSError) as error:
        _LOG.warning("%s: %s. The boot counter starts from the clock. %s", path, error, _RISK)
        last = 0
    boot = max(last + 1, int(clock_s))
    text = json.dumps({_FORMAT_KEY: FORMAT_VERSION, "boot": boot})
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(path, f"{text}\n", path.with_suffix(f".{os.getpid()}.tmp"), synced=True)
    except OSError as error:
        cause = f"{path} cannot be written: {error.strerror}; change floor.state_dir"
        _LOG.warning("%s. %s after its next start", cause, _RISK)
    return boot


def _last_boot(path: Path) -> int:
    document = parse_json(read_text(path))
    if not isinstance(document, dict) or document.get(_FORMAT_KEY) != FORMAT_VERSION:
        raise InputError(f"not a boot counter of format {FORMAT_VERSION}")
    boot = document.get("boot")
    if type(boot) is not int or not 0 <= boot < MAX_NUMBER:
        raise InputError("`boot` is not a whole number below 2^53")
    return boot
