"""Where two plain values first differ, and what a replay has found."""

import math
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

NOTHING = "nothing"
TOLERANCE = 1e-6
"""Another processor may round a sine differently."""


@dataclass(frozen=True, slots=True)
class Difference:
    """`field` is empty where one side said nothing, or spoke on another channel."""

    t: float
    component: str
    channel: str
    field: str
    recorded: Any
    replayed: Any
    answering: str


@dataclass(slots=True)
class Findings:
    """`compared` counts the outputs that agreed, and `differences` has the first, by component."""

    compared: dict[str, int] = field(default_factory=dict)
    differences: dict[str, Difference] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def mismatch(recorded: Any, replayed: Any, tolerance: float) -> tuple[str, Any, Any] | None:
    """The path to the first part that differs, and its two values."""
    parts: Any
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        # A field that today's value has gained is no change of behaviour.
        parts = ((f".{key}", old, replayed.get(key, NOTHING)) for key, old in recorded.items())
    elif isinstance(recorded, list | tuple) and isinstance(replayed, list | tuple):
        pairs = zip_longest(recorded, replayed, fillvalue=NOTHING)
        parts = ((f"[{index}]", *pair) for index, pair in enumerate(pairs))
    else:
        return None if _alike(recorded, replayed, tolerance) else ("", recorded, replayed)
    for name, old, new in parts:
        if found := mismatch(old, new, tolerance):
            return name + found[0], found[1], found[2]
    return None


def _alike(one: Any, other: Any, tolerance: float) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        whole = isinstance(one, int) and isinstance(other, int)
        both_nan = math.isnan(one) and math.isnan(other)
        return one == other or both_nan or (not whole and abs(one - other) <= tolerance)
    return bool(one == other)
