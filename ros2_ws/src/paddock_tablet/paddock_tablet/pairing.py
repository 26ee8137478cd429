"""Decides which pages may drive the car.

A person types the short code once, and the page gets the long key for it. Only guesses at the code
are limited, so a stranger's guessing cannot keep a paired tablet out. Both are kept in a file of
their own, because settings and logs are recorded in every run.
"""

import json
import math
import os
import re
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from paddock_core.disk import write_whole
from paddock_core.errors import InputError, os_errors_as
from paddock_core.settings.devices import TabletSettings
from paddock_core.settings.paths import setting_path
from paddock_core.text_file import parse_json, read_text

FREE_GUESSES = 5
FIRST_PAUSE_S = 15.0
_MOST_DOUBLINGS = 8
NEW_CODE = "the car has a new pairing code"
CODE = re.compile(r"[0-9]{6}")
KEY = re.compile(r"[0-9a-f]{32}")
VERSION = 1


@dataclass(frozen=True, slots=True)
class Pairing:
    code: str
    key: str


class Gate:
    """The limit is for all callers together: addresses are easy to change on a shared network."""

    def __init__(self) -> None:
        self._guessed: Pairing | None = None
        self._wrong = 0
        self._heard_from_s = -math.inf

    def refusal(self, line: str, pairing: Pairing, now_s: float) -> str | None:
        """Why a page's first line does not let it in, or None if it does."""
        keyword, _, field = line.partition(",")
        offer = "".join(field.split())
        if keyword.strip().upper() != "PAIR":
            return "the first line must be PAIR and the code"
        if KEY.fullmatch(offer):
            known = secrets.compare_digest(offer, pairing.key)
            return None if known else NEW_CODE
        if not CODE.fullmatch(offer):
            return "the code has six digits"
        if pairing != self._guessed:
            self._guessed, self._wrong, self._heard_from_s = pairing, 0, -math.inf
        if (wait_s := self._heard_from_s - now_s) > 0:
            return (
                f"too many wrong codes; try again in {math.ceil(wait_s)} s, "
                "or run `paddock tablet code --new`"
            )
        if secrets.compare_digest(offer, pairing.code):
            self._wrong = 0
            return None
        self._wrong += 1
        if self._wrong >= FREE_GUESSES:
            doublings = min(self._wrong - FREE_GUESSES, _MOST_DOUBLINGS)
            self._heard_from_s = now_s + FIRST_PAUSE_S * 2**doublings
        return "that is not the code"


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
    pairing = Pairing(f"{secrets.randbelow(10**6):06}", secrets.token_hex(16))
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, json.dumps({"paddock_pairing": VERSION, **asdict(pairing)}), draft, 0o600)
    return pairing


def ensure_pairing(settings: TabletSettings, new: bool = False) -> Pairing:
    """This car's pairing, which is made on first use."""
    file = pairing_file(settings)
    with os_errors_as(f"tablet.pairing_file {file}"):
        return (write_new_pairing if new or not file.exists() else load_pairing)(file)
