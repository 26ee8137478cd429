"""The extended Kalman filter of one hypothesis."""

import math

from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels.arrays import Bank, Scratch
from paddock_planning.kernels.compiling import Floats, Ints, inner, kernel

# The variances that odometry gains: of the place in a metre, and of the heading in a metre.
_SLIDE_M2 = 0.004**2
_DRIFT_RAD2 = math.radians(0.2) ** 2


@inner
def _shear(covariance: Floats, target: int, source: int, slope: float) -> None:
    """The covariance after `target` has gained `slope` times `source`."""
    for state in range(len(covariance)):
        covariance[target, state] += slope * covariance[source, state]
    for state in range(len(covariance)):
        covariance[state, target] += slope * covariance[state, source]


@kernel
def drive(bank: Bank, ahead_m: float, left_m: float, turn_rad: float, flung: float) -> None:
    """Move by a step of odometry. `flung` is its length times the acceleration to the left."""
    length_m = math.hypot(ahead_m, left_m)
    for slot in range(len(bank.weights)):
        if bank.weights[slot] == -math.inf:
            continue
        state, covariance = bank.means[slot], bank.covariances[slot]
        heading = state[a.YAW] + turn_rad * state[a.GYRO] / 2
        cos, sin = math.cos(heading), math.sin(heading)
        rolled_x, rolled_y = cos * ahead_m - sin * left_m, sin * ahead_m + cos * left_m
        flung_x, flung_y = flung * sin, -flung * cos
        dx = rolled_x * (1 + state[a.WHEELS]) + flung_x * state[a.SLIP]
        dy = rolled_y * (1 + state[a.WHEELS]) + flung_y * state[a.SLIP]
        state[a.X] += dx
        state[a.Y] += dy
        state[a.YAW] += turn_rad * (1 + state[a.GYRO])
        for axis, lever_m, rolled_m, slid in (
            (a.X, -dy, rolled_x, flung_x),
            (a.Y, dx, rolled_y, flung_y),
        ):
            _shear(covariance, axis, a.YAW, lever_m)
            _shear(covariance, axis, a.WHEELS, rolled_m)
            _shear(covariance, axis, a.SLIP, slid)
            covariance[axis, axis] += _SLIDE_M2 * length_m
        _shear(covariance, a.YAW, a.GYRO, turn_rad)
        covariance[a.YAW, a.YAW] += _DRIFT_RAD2 * length_m


@inner
def gather(bank: Bank, slot: int, first: int, work: Scratch) -> None:
    """Take the local state of the body whose states begin at `first`."""
    for local in range(a.LOCAL_STATES):
        work.columns[local] = local if local < a.CAR_STATES else first + local - a.CAR_STATES
    for row in range(a.LOCAL_STATES):
        work.mean[row] = bank.means[slot, work.columns[row]]
        for column in range(a.LOCAL_STATES):
            work.covariance[row, column] = bank.covariances[
                slot, work.columns[row], work.columns[column]
            ]


@inner
def update(
    mean: Floats, covariance: Floats, columns: Ints, work: Scratch, rows: int
) -> tuple[float, float]:
    """Take in the measurement of `work`, row by row. Its local states are at `columns`.

    Returns the surprise's chi-squared, and the log determinant of its covariance.
    """
    squares = spread = 0.0
    gain, remaining = work.gain, work.remaining
    for row in range(rows):
        remaining[row] = work.surprises[row]
    for row in range(rows):
        for state in range(len(mean)):
            gain[state] = 0.0
        for local in range(a.LOCAL_STATES):
            slope, source = work.slopes[row, local], covariance[columns[local]]
            for state in range(len(mean)):
                gain[state] += slope * source[state]
        variance = work.sds[row] ** 2
        for local in range(a.LOCAL_STATES):
            variance += work.slopes[row, local] * gain[columns[local]]
        step = remaining[row] / variance
        squares, spread = squares + remaining[row] * step, spread + math.log(variance)
        for state in range(len(mean)):
            mean[state] += gain[state] * step
            share, target = gain[state] / variance, covariance[state]
            for other in range(len(mean)):
                target[other] -= share * gain[other]
        for later in range(row + 1, rows):
            for local in range(a.LOCAL_STATES):
                remaining[later] -= work.slopes[later, local] * gain[columns[local]] * step
    return squares, spread
