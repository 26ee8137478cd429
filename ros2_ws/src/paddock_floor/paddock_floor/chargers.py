"""Chooses among chargers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from paddock_core.site.floor import Access, ClaimPhase, FloorDevice
from paddock_floor.rules import Rules


def by_distance(resources: Iterable[str], own: FloorDevice, rules: Rules) -> list[str]:
    """Nearest first. Those at an unknown distance come last, in the order given."""

    def distance_m(resource: str) -> float:
        return math.inf if (known_m := rules.distance_m(own, resource)) is None else known_m

    return sorted(resources, key=distance_m)


def nearest_free(
    resources: Iterable[str], own: FloorDevice, peers: Sequence[FloorDevice], rules: Rules
) -> str | None:
    """The nearest that a claim as young as `own`'s would get at once."""
    for resource in by_distance(resources, own, rules):
        claim = replace(own, resource=resource, phase=ClaimPhase.REGISTERED)
        if rules.judge(claim, peers)[0] is Access.FREE:
            return resource
    return None
