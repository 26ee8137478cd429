"""What the camera and the ultrasonic sensor would report, in a given local state."""

import math

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels.arrays import Motion, World
from paddock_planning.kernels.compiling import Floats, Place, inner

_HALF_M = CARD_SIDE_M / 2
_INK_M = 0.4 * CARD_SIDE_M
_NEAREST_M = 0.02


@inner
def compose(frame: Place, ahead_m: float, left_m: float, turn_rad: float) -> Place:
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    x, y = frame[0] + cos * ahead_m - sin * left_m, frame[1] + sin * ahead_m + cos * left_m
    return x, y, frame[2] + turn_rad


@inner
def seen_from(frame: Place, place: Place) -> Place:
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    dx, dy = place[0] - frame[0], place[1] - frame[1]
    return cos * dx + sin * dy, cos * dy - sin * dx, place[2] - frame[2]


@inner
def car_at(state: Floats, motion: Motion, later_s: float) -> Place:
    ahead_m, left_m, turn_rad, speed_mps, rate_rps = motion
    wheels, gyro = 1 + state[a.WHEELS], 1 + state[a.GYRO]
    return compose(
        (state[a.X], state[a.Y], state[a.YAW]),
        (ahead_m + speed_mps * later_s) * wheels,
        left_m * wheels,
        (turn_rad + rate_rps * later_s) * gyro,
    )


@inner
def camera_at(state: Floats, motion: Motion) -> Place:
    car = car_at(state, motion, state[a.DELAY])
    return compose(car, state[a.AHEAD], state[a.LEFT], state[a.PAN])


@inner
def card_at(world: World, card: int, state: Floats, first: int) -> Place:
    """Looking outwards. Its body's states begin at `first`."""
    row = world.cards[card]
    body = state[first], state[first + 1], state[first + 2]
    x = row[a.ALONG] * state[first + 3] + row[a.OFFSET_X]
    return compose(body, x, row[a.OFFSET_Y], row[a.NORMAL])


@inner
def first_state(world: World, card: int) -> int:
    return a.CAR_STATES + a.BODY_STATES * int(world.cards[card, a.BODY])


@inner
def squareness(seen: Place) -> float:
    """The cosine of the angle between a card's normal and the camera, which sees it at `seen`."""
    towards_m = -seen[0] * math.cos(seen[2]) - seen[1] * math.sin(seen[2])
    return towards_m / max(math.hypot(seen[0], seen[1]), _NEAREST_M)


@inner
def reading_of(world: World, state: Floats, seen: Place) -> tuple[float, float, float, float]:
    """The depth, the two slopes and the aspect of a card's box.

    Roll moves the box and is kept out of its size, where it has no sign: `SIZE` takes that up.
    """
    cos, sin = math.cos(state[a.PITCH]), math.sin(state[a.PITCH])
    along_x, along_y = -_HALF_M * math.sin(seen[2]), _HALF_M * math.cos(seen[2])
    left = top = -math.inf
    right = bottom = math.inf
    for corner in range(4):
        side, level = 1 - 2 * (corner & 1), 1 - (corner & 2)
        ahead_m, up_m = seen[0] + side * along_x, world.card_height_m - state[a.UP]
        up_m += level * _HALF_M
        depth_m = max(ahead_m * cos + up_m * sin, _NEAREST_M)
        column, row = (seen[1] + side * along_y) / depth_m, (up_m * cos - ahead_m * sin) / depth_m
        left, right = max(left, column), min(right, column)
        top, bottom = max(top, row), min(bottom, row)
    zoom, column, row = 1 + state[a.FOCAL], (left + right) / 2, (top + bottom) / 2
    cos, sin = math.cos(state[a.ROLL]), math.sin(state[a.ROLL])
    return (
        CARD_SIDE_M / ((top - bottom) * zoom * (1 + state[a.SIZE])),
        zoom * (column * cos + row * sin),
        zoom * (row * cos - column * sin),
        (left - right) / (top - bottom) * (1 + state[a.SHAPE]),
    )


@inner
def sight_margins_m(world: World, state: Floats, camera: Place, card: int) -> tuple[float, float]:
    """How far other bodies are from hiding the worse edge of a card's ink, and the better one."""
    middle = card_at(world, card, state, first_state(world, card))
    worse_m, better_m = math.inf, -math.inf
    for side in (-1.0, 1.0):
        edge, margin_m = compose(middle, 0.0, side * _INK_M, 0.0), math.inf
        for body in range(len(world.depths_m)):
            if body != world.cards[card, a.BODY] and world.depths_m[body]:
                margin_m = min(margin_m, _line_gap_m(world, state, body, camera, edge))
        worse_m, better_m = min(worse_m, margin_m), max(better_m, margin_m)
    return worse_m, better_m


@inner
def _line_gap_m(world: World, state: Floats, body: int, start: Place, end: Place) -> float:
    """On the axis that best separates a line from a body; negative if it crosses."""
    first = a.CAR_STATES + a.BODY_STATES * body
    frame = state[first], state[first + 1], state[first + 2]
    one, other = seen_from(frame, start), seen_from(frame, end)
    x, y = (one[0] + other[0]) / 2, (one[1] + other[1]) / 2
    dx, dy = (other[0] - one[0]) / 2, (other[1] - one[1]) / 2
    long_m, deep_m = state[first + 3] / 2, world.depths_m[body] / 2
    across: float = abs(x * dy - y * dx) - long_m * abs(dy) - deep_m * abs(dx)
    beyond_m: float = max(abs(x) - abs(dx) - long_m, abs(y) - abs(dy) - deep_m)
    return max(beyond_m, across / max(math.hypot(dx, dy), _NEAREST_M))


@inner
def echo_of(state: Floats, first: int, depth_m: float, sensor: Place) -> tuple[float, float]:
    """The range and the bearing of a body's nearest point."""
    x, y, yaw = seen_from((state[first], state[first + 1], state[first + 2]), sensor)
    long_m, deep_m = state[first + 3] / 2, depth_m / 2
    nearest = max(-long_m, min(x, long_m)), max(-deep_m, min(y, deep_m)), 0.0
    ahead_m, left_m, _ = seen_from((x, y, yaw), nearest)
    return math.hypot(ahead_m, left_m) * (1 + state[a.SOUND]), math.atan2(left_m, ahead_m)
