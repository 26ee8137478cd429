"""How fast a vehicle may go with some way free ahead of it, for each of the obstacle stops."""

import math


def stoppable_mps(free_m: float, brake_mps2: float, lag_mps: float) -> float:
    """The most speed that ends within `free_m`. Lag costs `lag_mps` for as long as it brakes."""
    return math.sqrt(lag_mps**2 + 2 * brake_mps2 * free_m) - lag_mps


def must_brake(speed_mps: float, free_m: float, brake_mps2: float) -> bool:
    """Only the brake, which has no lag, is quick enough for something that appears close by."""
    return max(speed_mps, 0.0) ** 2 > 2 * brake_mps2 * free_m
