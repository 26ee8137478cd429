"""From a finished calibration drive to the car's values, or to the reason why it gives none."""

import math
from dataclasses import dataclass, replace

import numpy as np

from paddock_core.arena.layout import CELL_M, Face
from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose, wrap_angle
from paddock_core.settings import Settings
from paddock_core.vision import Box, Detections
from paddock_missions.calibration import findings
from paddock_missions.calibration.drive import CalibrationDrive
from paddock_missions.calibration.echoes import wheel_scale_by_echoes
from paddock_missions.calibration.figure import NOT_AS_TOLD, reaches_top_speed_in_arena
from paddock_missions.calibration.findings import Found
from paddock_missions.calibration.log import DriveLog
from paddock_missions.calibration.sensors import SensorFit, fit_sensors, open_minded, starting_from
from paddock_missions.calibration.steering import Steering, Track, fit_steering
from paddock_missions.estimation.landmarks import Body, Landmarks, Spot
from paddock_perception.detector.reading import is_whole

TOLERANCE = 0.05
# A box's shape says little of the block's turn, and a detector's bias would run away with it.
_BY_EYE_SD_M, _TURN_SD_RAD = 0.06, math.radians(3)
_LAST_SEEN_S, _FACING_RAD, _MOST_STRAYS = 3.0, math.radians(20), 5
_WORST_MISFIT_RAD = math.radians(0.6)
_TOP_SPEED_S = 0.25
_NEEDED = "vehicle.gyro_scale", "vehicle.wheel_scale", "camera.tilt_deg", "camera.yaw_deg"


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    """`notes` say what the result is not good for. A top speed is None if it was not driven."""

    found: Found
    top_speed_mps: float | None = None
    notes: tuple[str, ...] = ()

    def changes(self, settings: Settings) -> dict[str, float]:
        """A board takes a lower top speed than it was flashed with, so none needs flashing."""
        values, vehicle = findings.fitting_values(settings, self.found), settings.vehicle
        if self.top_speed_mps is not None:
            top_mps = vehicle.top_speed_mps
            # Small wheels lose their share of any top speed, so lowering it would gain nothing.
            if self.top_speed_mps < (1 - TOLERANCE) * top_mps * min(vehicle.wheel_scale, 1):
                top_mps = round(self.top_speed_mps, 2)
            values["vehicle.top_speed_mps"] = top_mps
            if vehicle.lock_speed_mps > top_mps:
                values["vehicle.lock_speed_mps"] = top_mps
        return values

    def applied_to(self, settings: Settings) -> Settings:
        return findings.with_values(settings, self.changes(settings))


def fit_drive(drive: CalibrationDrive, tape_m: float | None) -> Calibration:
    """`tape_m` is from the middle of the bumper to the block's nearest point, at the start."""
    if drive.trouble:
        raise InputError(f"the calibration was cut short: {drive.trouble}")
    log, block, notes = drive.record, drive.figure.block, []
    found = dict(_fit_sensors(log, block, tape_m) if block else {})
    if not block:
        why = "no block was seen" if log.frames else f"no camera is used ({drive.camera_fault})"
        why = why if drive.in_arena else "no block is used on open ground"
        notes.append(f"Gyro, wheels and camera are not measured: {why}.")
    elif tape_m is None:
        notes.append(findings.NO_TAPE)
    steering = fit_steering(Track(log, found), Steering.of(log.settings))
    if steering is None or not {*findings.RADII} <= findings.shown(steering.learnt).keys():
        raise InputError(NOT_AS_TOLD)
    if steering.misfit_rad > _WORST_MISFIT_RAD:
        raise InputError(
            f"the fit is poor: the car turned {math.degrees(steering.misfit_rad):.1f}° in a "
            "quarter of a second more or less than any steering explains. Look for a loose "
            "servo horn or wheel, and drive on a floor that grips"
        )
    dashed = not drive.in_arena or reaches_top_speed_in_arena(log.settings.vehicle)
    return Calibration(
        found={**found, **findings.shown(steering.learnt)},
        top_speed_mps=_top_speed_mps(log) if dashed else None,
        notes=tuple(notes),
    )


def _fit_sensors(log: DriveLog, block: Point, tape_m: float | None) -> Found:
    """The start defines the map. For the second pass, that is turned to be square to the block."""
    prior, start = open_minded(log.settings), Pose(yaw=math.pi / 2)
    exact = replace(prior.perception, start_error_m=0.0, start_error_deg=0.0, push_m=0.0)
    prior = replace(prior, perception=exact)
    rough = _block_at(start.to_parent(block[0] + CELL_M / 2, block[1]))
    first = fit_sensors(log, prior, rough, start)
    _check(first, log)
    start = start.relative_to(first.estimate.blocks[0].pose)
    wheels = wheel_scale_by_echoes(log, start.to_local(0.0, -CELL_M / 2), tape_m)
    known = {wheels.setting: wheels.value, "estimator.wheel_scale_sd": wheels.sd}
    prior = findings.with_values(starting_from(prior, first), known)
    second = fit_sensors(log, prior, _block_at((0.0, 0.0)), start)
    _check(second, log)
    found = findings.shown([*second.estimate.settings, wheels])
    if missing := [name for name in _NEEDED if name not in found]:
        raise InputError(
            f"the fit is poor: the card was seen in only {len(second.placed_s)} frames, "
            f"which leaves {', '.join(missing)} unknown"
        )
    return found


def _block_at(centre: Point) -> Landmarks:
    body = Body(
        obstacle=1,
        centre=centre,
        sd_m=(_BY_EYE_SD_M, _BY_EYE_SD_M),
        spots=tuple(Spot(face=each, bullseye=None, certain=False) for each in Face),
        turn_sd_rad=_TURN_SD_RAD,
    )
    return Landmarks(bodies=(body,), unique=False)


def _check(fit: SensorFit, log: DriveLog) -> None:
    """Once the card is found, it must fit whenever the car faces it, as it does at the end."""
    start, ended_s, placed = log.odometry[0], log.odometry[-1].stamp_s, set(fit.placed_s)
    stamps_s, yaws = np.array([(each.stamp_s, each.pose.yaw) for each in log.odometry]).T
    last_s, strays = start.stamp_s, 0
    for frame in log.frames:
        yaw = yaws[min(np.searchsorted(stamps_s, frame.stamp_s), len(yaws) - 1)]
        if frame.stamp_s in placed:
            last_s, strays = frame.stamp_s, 0
        elif (
            _has_plain_card(frame, log.settings)
            and abs(wrap_angle(yaw - start.pose.yaw)) < _FACING_RAD
        ):
            strays += last_s > start.stamp_s
        if strays > _MOST_STRAYS:
            break
    if strays > _MOST_STRAYS or last_s < ended_s - _LAST_SEEN_S:
        raise InputError(
            f"the fit is poor: from {last_s - start.stamp_s:.0f} s on, the card was not seen where "
            "it should be. Touch neither car nor block, take other cards away, drive on a floor "
            "that grips, and check camera.across_deg and vehicle.wheel_diameter_m"
        )


def _has_plain_card(frame: Detections, settings: Settings) -> bool:
    picture, least = Box(0, 0, frame.lens.width, frame.lens.height), settings.perception.confidence
    return any(card.confidence >= least and is_whole(card.box, picture) for card in frame.cards)


def _top_speed_mps(log: DriveLog) -> float:
    """At the end of the dash, by the wheels' scale that the car drove with."""
    top_mps = log.settings.vehicle.top_speed_mps
    end_s = max(sent_s for sent_s, command in log.commands if command.speed_mps == top_mps)
    late = [each for each in log.odometry if -_TOP_SPEED_S <= each.stamp_s - end_s <= 0.05]
    if len(late) < 2:
        raise InputError("the board's telemetry broke off during the dash")
    driven_m = [each.pose.distance_to(late[0].pose) for each in late]
    return float(np.polyfit([each.stamp_s - end_s for each in late], driven_m, 1)[0])
