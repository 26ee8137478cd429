"""Keeps the pairing in a file of its own, because settings and logs are recorded in every run."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from paddock_core.disk import write_whole
from paddock_core.errors import InputError
from paddock_core.settings.devices import TabletSettings
from paddock_core.settings.paths import setting_path
from paddock_core.text_file import parse_json, read_text
from paddock_tablet.pairing import CODE, KEY, Pairing, new_pairing

VERSION = 1


def pairing_file(settings: TabletSettings) -> Path:
    file = setting_path("tablet.pairing_file", settings.pairing_file)
    if not file.name:
        raise InputError("tablet.pairing_file names no file")
    return file


def load_pairing(file: Path) -> Pairing:
    try:
        match parse_json(read_text(file)):
            case {"paddock_pairing": version} if version != VERSION:
                raise InputError(f"its version is not {VERSION}")
            case {"paddock_pairing": _, "code": str(code), "key": str(key)}:
                if CODE.fullmatch(code) and KEY.fullmatch(key):
                    return Pairing(code, key)
        raise InputError("expected paddock_pairing, a code of 6 digits and a key of 32 hex digits")
    except InputError as error:
        raise InputError(f"{file}: {error}; `paddock tablet code --new` writes it") from error


def write_new_pairing(file: Path) -> Pairing:
    """Pages that were paired before are cut off, and have to pair again."""
    pairing, draft = new_pairing(), file.with_name(f".{file.name}.{os.getpid()}")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, json.dumps({"paddock_pairing": VERSION, **asdict(pairing)}), draft, 0o600)
    return pairing


def ensure_pairing(settings: TabletSettings, new: bool = False) -> Pairing:
    """This car's pairing, which is made on first use."""
    file = pairing_file(settings)
    try:
        return (write_new_pairing if new or not file.exists() else load_pairing)(file)
    except OSError as error:
        raise InputError(f"tablet.pairing_file {file}: {error.strerror}") from error
