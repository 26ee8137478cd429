"""Compiled loops of the simulated floor: bodies that drive, scans, and the room between bodies."""

import math
from typing import NamedTuple

from paddock_planning.kernels.arcs import advance, place_at
from paddock_planning.kernels.compiling import Floats, inner, kernel

TICK_S = 0.01
SPEED, STEERING, ODOM, YAW_GAIN, WHEEL_SIZE, GYRO_RPS, COLUMNS = 3, 4, 5, 8, 9, 10, 11
"""A body's row is its pose, speed and steering angle, its pose by odometry, and its flaws."""


class BodyModel(NamedTuple):
    wheelbase_m: float
    lock_rad: float
    steer_rps: float
    servo_share: float
    motor_share: float
    accel_mps2: float
    brake_mps2: float


@kernel
def drive(model: BodyModel, bodies: Floats, orders: Floats, ticks: int) -> None:
    """`orders` is each body's delay line of speed and curvature, the newest last."""
    for robot in range(len(bodies)):
        body, line = bodies[robot], orders[robot]
        for _ in range(ticks):
            speed_mps, curvature = line[0, 0], line[0, 1]
            for slot in range(len(line) - 1):
                line[slot, 0], line[slot, 1] = line[slot + 1, 0], line[slot + 1, 1]
            wanted = math.atan(model.wheelbase_m * curvature)
            aim = min(max(wanted, -model.lock_rad), model.lock_rad)
            most = model.steer_rps * TICK_S
            body[STEERING] += min(max((aim - body[STEERING]) * model.servo_share, -most), most)
            change = (speed_mps - body[SPEED]) * (model.motor_share if speed_mps else 1.0)
            most = TICK_S * (model.brake_mps2 if change * body[SPEED] < 0 else model.accel_mps2)
            body[SPEED] += min(max(change, -most), most)
            if body[SPEED]:
                step_m = body[SPEED] * TICK_S
                bend = body[YAW_GAIN] * math.tan(body[STEERING]) / model.wheelbase_m
                body[0], body[1], body[2] = advance(place_at(bodies, robot), step_m, bend)
                odom = body[ODOM], body[ODOM + 1], body[ODOM + 2]
                felt_m = step_m * body[WHEEL_SIZE]
                body[ODOM], body[ODOM + 1], yaw = advance(odom, felt_m, bend / body[WHEEL_SIZE])
                body[ODOM + 2] = yaw + body[GYRO_RPS] * TICK_S


@kernel
def outline(bodies: Floats, corners: Floats, edges: Floats) -> None:
    """Write each body's four sides to the first rows of `edges`, as x, y, x, y."""
    for robot in range(len(bodies)):
        x, y, yaw = place_at(bodies, robot)
        cos, sin = math.cos(yaw), math.sin(yaw)
        for corner in range(4):
            starts, ends = 4 * robot + corner, 4 * robot + (corner + 3) % 4
            edges[starts, 0] = x + cos * corners[corner, 0] - sin * corners[corner, 1]
            edges[starts, 1] = y + sin * corners[corner, 0] + cos * corners[corner, 1]
            edges[ends, 2], edges[ends, 3] = edges[starts, 0], edges[starts, 1]


@kernel
def cast(
    edges: Floats,
    robot: int,
    yaw: float,
    rays: Floats,
    clear_m: Floats,
    reach_m: float,
    ranges_m: Floats,
) -> None:
    """Add to `ranges_m` what is seen from a body's middle. `rays` go all round from ahead."""
    for ray in range(len(rays)):
        clear_m[ray] = math.inf
    x = (edges[4 * robot, 0] + edges[4 * robot + 2, 0]) / 2
    y = (edges[4 * robot, 1] + edges[4 * robot + 2, 1]) / 2
    cos, sin, per_rad = math.cos(yaw), math.sin(yaw), len(rays) / math.tau
    for edge in range(len(edges)):
        if edge // 4 == robot:
            continue
        ax, ay = edges[edge, 0] - x, edges[edge, 1] - y
        bx, by = edges[edge, 2] - x, edges[edge, 3] - y
        if ax * by < ay * bx:
            ax, ay, bx, by = bx, by, ax, ay
        ax, ay = cos * ax + sin * ay, cos * ay - sin * ax
        bx, by = cos * bx + sin * by, cos * by - sin * bx
        cross, first_rad = ax * by - ay * bx, math.atan2(ay, ax)
        last_rad = first_rad + math.atan2(cross, ax * bx + ay * by)
        for step in range(math.ceil(first_rad * per_rad), math.floor(last_rad * per_rad) + 1):
            ray = step + len(rays) if step < 0 else step - len(rays) if step >= len(rays) else step
            slant = rays[ray, 0] * (by - ay) - rays[ray, 1] * (bx - ax)
            if slant > 0:
                clear_m[ray] = min(clear_m[ray], cross / slant)
    for ray in range(len(rays)):
        ranges_m[ray] += clear_m[ray] if clear_m[ray] <= reach_m else math.inf


@inner
def _reach(edges: Floats, edge: int, x: float, y: float) -> tuple[float, float]:
    """The square of a point's distance from an edge, and a number whose sign tells its side."""
    along_x, along_y = edges[edge, 2] - edges[edge, 0], edges[edge, 3] - edges[edge, 1]
    x, y = x - edges[edge, 0], y - edges[edge, 1]
    share = min(max((x * along_x + y * along_y) / (along_x**2 + along_y**2), 0.0), 1.0)
    return (x - share * along_x) ** 2 + (y - share * along_y) ** 2, along_x * y - along_y * x


@kernel
def measure_gaps(edges: Floats, within_m: float, gaps_m: Floats) -> None:
    """From each body to the walls and to the bodies after it; 0 is contact.

    Only what is `within_m` of a body's first corner is looked at.
    """
    for robot in range(len(gaps_m)):
        square = math.inf
        for other in range(4 * robot + 4, len(edges)):
            if _reach(edges, other, edges[4 * robot, 0], edges[4 * robot, 1])[0] > within_m**2:
                continue
            for own in range(4 * robot, 4 * robot + 4):
                a, side_a = _reach(edges, other, edges[own, 0], edges[own, 1])
                b, side_b = _reach(edges, other, edges[own, 2], edges[own, 3])
                c, side_c = _reach(edges, own, edges[other, 0], edges[other, 1])
                d, side_d = _reach(edges, own, edges[other, 2], edges[other, 3])
                crossing = side_a * side_b < 0 and side_c * side_d < 0
                square = 0.0 if crossing else min(square, min(min(a, b), min(c, d)))
        gaps_m[robot] = math.sqrt(square)
