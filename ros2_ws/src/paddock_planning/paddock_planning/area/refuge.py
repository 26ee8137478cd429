"""Places to which a vehicle can back off, so that another gets past it."""

from collections.abc import Sequence
from random import Random

import numpy as np

from paddock_core.geometry import Point
from paddock_core.scan import Points
from paddock_core.settings import Settings
from paddock_planning.area.grid import Area

_CHOICES = 4
_AMONG = 60


def refuges(
    area: Area,
    here: Point,
    blocker: Point,
    shunned: Sequence[tuple[Points, float]],
    settings: Settings,
    rng: Random,
) -> list[Point]:
    """A few near spots on this side of the blocker, out of the way of all that is `shunned`.

    Each set of points is kept its distance away, or more if a vehicle needs more to pass.
    Where there is none, as in a dead end, any spot that is further from the blocker has to do.
    """
    vehicle, margin_m = settings.vehicle, settings.tour.margin_m
    from_here_m, from_blocker_m = area.walk_m(here), area.walk_m(blocker)
    roomy = area.place_rooms_m >= vehicle.width_m / 2 + margin_m * 1.5
    ours = roomy & (from_here_m < from_blocker_m) & (from_here_m > vehicle.length_m)
    passing_m = vehicle.nose_m + vehicle.width_m / 2 + 2 * margin_m
    aside = ours.copy()
    for points, least_m in shunned:
        aside &= area.apart_m(points) >= max(least_m, passing_m)
    spots = area.places[ours]
    if aside.any():
        spots = area.places[aside][np.argsort(from_here_m[aside], kind="stable")[:_AMONG]]
    chosen = rng.sample(spots.tolist(), min(_CHOICES, len(spots)))
    return [(spot.real, spot.imag) for spot in chosen]
