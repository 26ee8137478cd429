"""Takes in an echo, where one body alone can have given it."""

import math

from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels import hypotheses, kalman, models
from paddock_missions.estimation.kernels.arrays import Bank, Motion, Scratch, World
from paddock_planning.kernels.compiling import Floats, inner, kernel

_GATE = 9.0
_UNPLACED_M = 0.1
"""A body whose place is less sure than this could be mistaken for anything in the room."""
_SOMETHING_ELSE = 3.0
_ALIKE_M = 0.04
_CONE_SLACK_RAD, _NEAR_THE_CONE_RAD = math.radians(2), math.radians(20)
_STEP = 1e-5

Echo = tuple[float, float, float, float]
"""The range and its deviation, how far ahead of the axle the sensor is, and half its cone."""


@kernel
def hear(world: World, bank: Bank, work: Scratch, motion: Motion, echo: Echo) -> int:
    """Returns the best slot. An echo says little of which hypothesis is right, so none gains."""
    for rank in range(hypotheses.list_parents(bank)):
        slot = int(bank.parents[rank])
        body = _source(world, bank, slot, motion, echo)
        if body < 0:
            continue
        first, depth_m = a.CAR_STATES + a.BODY_STATES * body, world.depths_m[body]
        kalman.gather(bank, slot, first, work)
        expected_m = _range_m(work.mean, depth_m, motion, echo)
        work.surprises[0], work.sds[0] = echo[0] - expected_m, echo[1]
        for state in range(a.LOCAL_STATES):
            work.mean[state] += _STEP
            nudged_m = _range_m(work.mean, depth_m, motion, echo)
            work.mean[state] -= _STEP
            work.slopes[0, state] = (nudged_m - expected_m) / _STEP
        squares, spread = kalman.update(work.mean, work.covariance, work.all_columns, work, 1)
        if not squares <= _GATE:
            continue
        unplaced, heard = spread > math.log(_UNPLACED_M**2), slot
        if unplaced:
            deaf = bank.deaf_to[slot] == body
            heard = -1 if deaf else hypotheses.branch(bank, slot, bank.weights[slot])
        if heard < 0:
            continue
        kalman.update(bank.means[heard], bank.covariances[heard], work.columns, work, 1)
        bank.misfits[heard, 0] += squares
        bank.misfits[heard, 1] += 1
        if unplaced and hypotheses.is_possible(world, bank.means[heard]):
            bank.deaf_to[slot] = body
            bank.weights[slot] -= _SOMETHING_ELSE
        elif unplaced:
            bank.weights[heard] = -math.inf
    hypotheses.prune(bank)
    return hypotheses.best_of(bank)


@inner
def _range_m(local: Floats, depth_m: float, motion: Motion, echo: Echo) -> float:
    sensor = models.compose(models.car_at(local, motion, 0.0), echo[2], 0.0, 0.0)
    return models.echo_of(local, a.CAR_STATES, depth_m, sensor)[0]


@inner
def _source(world: World, bank: Bank, slot: int, motion: Motion, echo: Echo) -> int:
    """The body whose nearest point is in the cone, or -1 if another is about as far."""
    state, variances = bank.means[slot], bank.covariances[slot]
    sensor = models.compose(models.car_at(state, motion, 0.0), echo[2], 0.0, 0.0)
    slack_rad = _CONE_SLACK_RAD + 2 * math.sqrt(variances[a.YAW, a.YAW])
    placed = unplaced = -1
    alike, nearest_m = 0, math.inf
    for body in range(len(world.depths_m)):
        if not world.depths_m[body]:
            continue
        first = a.CAR_STATES + a.BODY_STATES * body
        range_m, bearing_rad = models.echo_of(state, first, world.depths_m[body], sensor)
        outside_rad = abs(bearing_rad) - echo[3]
        sd_m = math.sqrt(variances[first, first] + variances[first + 1, first + 1])
        if sd_m > _UNPLACED_M:
            if outside_rad < slack_rad and range_m < nearest_m:
                unplaced, nearest_m = body, range_m
        elif outside_rad < _NEAR_THE_CONE_RAD and abs(range_m - echo[0]) < _ALIKE_M + 3 * sd_m:
            alike += 1
            placed = body if outside_rad < slack_rad else -1
    return unplaced if not alike else placed if alike == 1 else -1
