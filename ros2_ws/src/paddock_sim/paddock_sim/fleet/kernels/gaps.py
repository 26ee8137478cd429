"""The room between true bodies, for the score. It shares nothing with the scanners."""

import math

from paddock_planning.kernels.compiling import Flags, Floats, inner, kernel

_MOMENTS = 4  # in each step, or two corners could pass through each other between two


@inner
def _between(before: Floats, after: Floats, cart: int, share: float) -> tuple[complex, complex]:
    """A cart's rear axle, and the way that it faces."""
    x = before[cart, 0] + share * (after[cart, 0] - before[cart, 0])
    y = before[cart, 1] + share * (after[cart, 1] - before[cart, 1])
    turn = (after[cart, 2] - before[cart, 2] + math.pi) % math.tau - math.pi
    yaw = before[cart, 2] + share * turn
    return complex(x, y), complex(math.cos(yaw), math.sin(yaw))


@inner
def _corners_off(offset: complex, turn: complex, half: complex) -> tuple[float, bool]:
    """How near a box's corners come to one round the origin, and whether a side parts them."""
    least_m, low_x, high_x, low_y, high_y = math.inf, math.inf, -math.inf, math.inf, -math.inf
    for own in (half, -half, half.conjugate(), -half.conjugate()):
        x, y = (offset + own * turn).real, (offset + own * turn).imag
        off_m = math.hypot(max(abs(x) - half.real, 0.0), max(abs(y) - half.imag, 0.0))
        least_m = min(least_m, off_m)
        low_x, high_x, low_y, high_y = min(low_x, x), max(high_x, x), min(low_y, y), max(high_y, y)
    return least_m, max(low_x, -high_x) > half.real or max(low_y, -high_y) > half.imag


@kernel
def least_gap_m(
    before: Floats, after: Floats, middle_m: float, half: complex, within_m: float, touched: Flags
) -> float:
    """Between a cart that moved in this step and another, if that is under `within_m`.

    A body's middle is `middle_m` ahead of its pose, and `half` leads from there to a corner.
    Each pair that touches is marked in `touched`.
    """
    least_m = within_m
    for one in range(len(after)):
        step_m = math.hypot(after[one, 0] - before[one, 0], after[one, 1] - before[one, 1])
        for two in range(len(after) if step_m else 0):
            steps_m = step_m + abs(after[two, 0] - before[two, 0])
            steps_m += abs(after[two, 1] - before[two, 1])
            apart_m = max(abs(after[one, 0] - after[two, 0]), abs(after[one, 1] - after[two, 1]))
            if one == two or apart_m > least_m + steps_m + 2 * (abs(half) + abs(middle_m)):
                continue
            for moment in range(1, _MOMENTS + 1):
                first, facing = _between(before, after, one, moment / _MOMENTS)
                second, its_facing = _between(before, after, two, moment / _MOMENTS)
                offset = second + middle_m * its_facing - first - middle_m * facing
                one_m, parted = _corners_off(offset / facing, its_facing / facing, half)
                two_m, also = _corners_off(-offset / its_facing, facing / its_facing, half)
                least_m = min(least_m, min(one_m, two_m) if parted or also else 0.0)
                if not (parted or also):
                    touched[min(one, two), max(one, two)] = True
    return least_m
