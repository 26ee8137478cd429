"""The wheels' scale, from the echoes on the straights of a calibration drive, and from a tape.

The estimator also goes by the size of cards, which a detector misjudges by more than this needs.
"""

import math

import numpy as np

from paddock_core.arena.estimate import Learnt
from paddock_core.arena.layout import CELL_M
from paddock_core.errors import InputError
from paddock_core.geometry import Point
from paddock_missions.calibration.log import DriveLog
from paddock_missions.calibration.steering import Array

_CONE_SLACK_RAD = math.radians(3)
_SPIKE_M, _LEAST_ECHOES, _LEAST_SPAN_M = 0.04, 20, 0.3
_TAPE_AGREES = 0.04
# Deviations: of a tape, of the speed of sound in a room, and of the place that gives the echo.
_TAPE_SD_M, _SOUND_SD, _FACE_SD_M = 0.002, 0.007, 0.001
_TURNS_RAD, _TURN_SD_RAD = np.radians(np.arange(-20, 21, 2)), math.radians(8)


def wheel_scale_by_echoes(log: DriveLog, face: Point, tape_m: float | None) -> Learnt:
    """`face` is the middle of the block's near face, seen from the start.

    How far the block is turned decides which part of it echoes. No card shows that well enough,
    so each turn is tried, and counts by how well it fits.
    """
    vehicle = log.settings.vehicle
    echoes = _square_echoes(log, face)
    ranges_m, speeds_mps, bumpers = echoes[:, 0], echoes[:, 1], echoes[:, 2:]
    half_cone_rad, fits = math.radians(vehicle.ultrasonic_cone_deg / 2), []
    for turn_rad in _TURNS_RAD:
        gaps_m = _gaps_m(bumpers, face, turn_rad, half_cone_rad)
        first_m = _gaps_m(np.array([[vehicle.nose_m, 0.0, 0.0]]), face, turn_rad, math.pi / 4)
        # An echo is a little older than its stamp, so it also depends on the speed.
        terms = np.column_stack([np.ones(len(gaps_m)), gaps_m - first_m, speeds_mps])
        (gap_m, scale, _), (squares,), *_ = np.linalg.lstsq(terms, ranges_m)
        fits.append((gap_m, scale, squares / len(terms), np.linalg.inv(terms.T @ terms)[1, 1]))
    heard_m, scales, variances, leverages = np.array(fits).T
    costs = len(ranges_m) * np.log(variances) + (_TURNS_RAD / _TURN_SD_RAD) ** 2
    weights = np.exp((costs.min() - costs) / 2)
    sound_sd = _SOUND_SD
    if tape_m is not None:
        gap_m = np.average(heard_m, weights=weights)
        if abs(gap_m / tape_m - 1) > _TAPE_AGREES:
            raise InputError(
                f"--tape is {tape_m:g} m, but by the echoes the block was {gap_m:.2f} m from the "
                "bumper, and no speed of sound explains that; measure again"
            )
        scales, sound_sd = scales * tape_m / heard_m, _TAPE_SD_M / tape_m
    scale = float(np.average(scales, weights=weights))
    variance = np.average((scales - scale) ** 2 + variances * leverages, weights=weights)
    sd = math.hypot(math.sqrt(variance), sound_sd, _FACE_SD_M / np.ptp(ranges_m))
    return Learnt("vehicle.wheel_scale", vehicle.wheel_scale * scale, sd)


def _gaps_m(bumpers: Array, face: Point, turn_rad: float, half_cone_rad: float) -> Array:
    """From each x, y and heading to the nearest point of the face that lies in the cone."""
    x, y, yaw = bumpers.T
    dx, dy, cos, sin = face[0] - x, face[1] - y, math.cos(turn_rad), math.sin(turn_rad)
    depths_m, middles_m = cos * dx + sin * dy, cos * dy - sin * dx
    cone_m = (depths_m * np.tan(yaw - turn_rad + side * half_cone_rad) for side in (-1, 1))
    asides_m = np.clip(np.clip(0.0, *cone_m), middles_m - CELL_M / 2, middles_m + CELL_M / 2)
    gaps_m: Array = np.hypot(depths_m, asides_m)
    return gaps_m


def _square_echoes(log: DriveLog, face: Point) -> Array:
    """Rows of range, speed, and the bumper's x, y and heading, seen from the start.

    Only those from before the laps count, and only with about the whole face in the cone.
    """
    vehicle, start = log.settings.vehicle, log.odometry[0].pose
    cone_rad = math.radians(vehicle.ultrasonic_cone_deg / 2) + _CONE_SLACK_RAD
    heard_m, rows = {echo.stamp_s: echo.distance_m for echo in log.echoes}, []
    for odometry in log.odometry:
        bumper = odometry.pose.relative_to(start).advance(vehicle.nose_m)
        if abs(bumper.yaw) > math.pi / 2:
            break
        range_m, (ahead_m, left_m) = heard_m.get(odometry.stamp_s), bumper.to_local(*face)
        if range_m and math.atan2(abs(left_m) + CELL_M / 2, ahead_m) < cone_rad:
            rows.append((range_m, odometry.velocity.speed_mps, bumper.x, bumper.y, bumper.yaw))
    echoes = np.array(rows).reshape(-1, 5)
    if len(echoes) >= _LEAST_ECHOES:
        errors_m = echoes[:, 0] - np.hypot(*(echoes[:, 2:4] - face).T)
        echoes = echoes[np.abs(errors_m - np.median(errors_m)) < _SPIKE_M]
    if len(echoes) < _LEAST_ECHOES or np.ptp(echoes[:, 0]) < _LEAST_SPAN_M:
        raise InputError(
            "the ultrasonic sensor hardly heard the block. Turn the block's face to the car, "
            "and check the sensor with `paddock doctor`"
        )
    return echoes
