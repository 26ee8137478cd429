"""What the scanner on a cart's nose sees of the other carts. A row of `poses` is x, y and yaw."""

import math

from paddock_planning.kernels.compiling import Flags, Floats, inner, kernel

Body = tuple[float, float, float]
"""From the rear axle to the nose, to the tail, and to the side."""


@inner
def _nose_from(poses: Floats, cart: int, other: int, nose_m: float) -> tuple[float, float]:
    """One cart's nose, ahead and to the left of the other's rear axle."""
    east = poses[cart, 0] + nose_m * math.cos(poses[cart, 2]) - poses[other, 0]
    north = poses[cart, 1] + nose_m * math.sin(poses[cart, 2]) - poses[other, 1]
    cos, sin = math.cos(poses[other, 2]), math.sin(poses[other, 2])
    return cos * east + sin * north, cos * north - sin * east


@inner
def _away_m(poses: Floats, cart: int, other: int, body: Body, reach_m: float) -> float:
    apart_m = max(abs(poses[cart, 0] - poses[other, 0]), abs(poses[cart, 1] - poses[other, 1]))
    if other == cart or apart_m > reach_m + 2 * (body[0] + body[1] + body[2]):
        return math.inf
    ahead_m, left_m = _nose_from(poses, cart, other, body[0])
    along_m = max(ahead_m - body[0], -body[1] - ahead_m, 0.0)
    return math.hypot(along_m, max(abs(left_m) - body[2], 0.0))


@kernel
def nearest_m(poses: Floats, cart: int, body: Body, reach_m: float) -> float:
    """From the scanner to another body. Beyond `reach_m` it may be given as infinite."""
    least_m = math.inf
    for other in range(len(poses)):
        least_m = min(least_m, _away_m(poses, cart, other, body, reach_m))
    return least_m


@kernel
def stir(poses: Floats, moved: Flags, body: Body, reach_m: float, stirred: Flags) -> None:
    """Mark each cart that has moved, or has one within `reach_m` of its scanner that has."""
    for other in range(len(poses)):
        if moved[other]:
            stirred[other] = True
            for cart in range(len(poses)):
                if not stirred[cart] and _away_m(poses, cart, other, body, reach_m) <= reach_m:
                    stirred[cart] = True


@inner
def _slab(start_m: float, step: float, low_m: float, high_m: float) -> tuple[float, float]:
    first_m, second_m = (low_m - start_m) / step, (high_m - start_m) / step
    return min(first_m, second_m), max(first_m, second_m)


@kernel
def cast(
    poses: Floats, cart: int, body: Body, reach_m: float, rays: Floats, ranges_m: Floats
) -> None:
    """Shorten each range to the first body on its ray, which is a cosine and a sine."""
    for other in range(len(poses)):
        if _away_m(poses, cart, other, body, reach_m) > reach_m:
            continue
        ahead_m, left_m = _nose_from(poses, cart, other, body[0])
        turn = poses[cart, 2] - poses[other, 2]
        cos, sin = math.cos(turn), math.sin(turn)
        for ray in range(len(ranges_m)):
            along = _slab(ahead_m, cos * rays[ray, 0] - sin * rays[ray, 1], -body[1], body[0])
            across = _slab(left_m, sin * rays[ray, 0] + cos * rays[ray, 1], -body[2], body[2])
            enter_m, leave_m = max(along[0], across[0]), min(along[1], across[1])
            if 0 < enter_m <= min(leave_m, reach_m):
                ranges_m[ray] = min(ranges_m[ray], enter_m)
