"""Reads who is to be told of alarms. An error names a receiver by its place, never by its URL."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import Severity

MOST_RECEIVERS = 16  # each has a process
_FORM = re.compile(r"(?:([\w, -]+)=)?\s*([A-Za-z][A-Za-z0-9+]*://\S+)")


@dataclass(frozen=True, slots=True)
class Receiver:
    place: str  # where it was given
    url: str = field(repr=False)
    only_critical: bool = False
    facilities: tuple[str, ...] = ()  # by default all


def read_receivers(
    given: Iterable[tuple[str, str]], facilities: Collection[str]
) -> Sequence[Receiver]:
    """Each is a place, and `URL` or `WORD,WORD=URL`. A word is a severity or a facility."""
    receivers = []
    for place, text in given:
        if (found := _FORM.fullmatch(text.strip())) is None:
            raise InputError(
                f"{place}: expected one URL with no spaces, such as jsons://HOST/PATH, or "
                "critical=URL"
            )
        words = set((found[1] or "").replace(",", " ").split())
        severities = {word.lower() for word in words - set(facilities)}
        if severities - {Severity.WARNING, Severity.CRITICAL}:
            known = ", ".join([Severity.CRITICAL, Severity.WARNING, *facilities])
            raise InputError(f"{place}: before the `=` there may only be {known}")
        its = tuple(name for name in facilities if name in words)
        receivers.append(Receiver(place, found[2], severities == {Severity.CRITICAL}, its))
    if len(receivers) > MOST_RECEIVERS:
        raise InputError(f"there may be {MOST_RECEIVERS} receivers of alarms, not {len(receivers)}")
    return receivers
