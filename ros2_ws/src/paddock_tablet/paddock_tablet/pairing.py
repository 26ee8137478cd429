"""Decides which pages may drive the car.

A person types the short code once, and the page gets the long key for it. Only guesses at the code
are limited, so a stranger's guessing cannot keep a paired tablet out.
"""

import math
import re
import secrets
from dataclasses import dataclass

FREE_GUESSES = 5
FIRST_PAUSE_S = 15.0
_MOST_DOUBLINGS = 8
NEW_CODE = "the car has a new pairing code"
CODE = re.compile(r"[0-9]{6}")
KEY = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True, slots=True)
class Pairing:
    code: str
    key: str


def new_pairing() -> Pairing:
    return Pairing(f"{secrets.randbelow(10**6):06}", secrets.token_hex(16))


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
