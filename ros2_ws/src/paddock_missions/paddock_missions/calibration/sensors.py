"""Runs the missions' estimator over a drive, for the errors of gyro, wheels and camera."""

import math
from dataclasses import dataclass
from operator import itemgetter

from paddock_core.arena.estimate import Estimate
from paddock_core.geometry import Pose
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed
from paddock_core.signals import Odometry, Range, StampedPose
from paddock_core.vision import Detections
from paddock_missions.calibration.findings import DOUBTS, in_range, shown, stated
from paddock_missions.calibration.log import DriveLog
from paddock_missions.estimation.estimator import Estimator
from paddock_missions.estimation.landmarks import Landmarks
from paddock_serial.corrections import OdometryCorrection

# A frame is placed between two lines of odometry, so it waits for the later one.
_FRAME_WAIT_S = 0.035
_SLID_M = 0.025
_WIDENING = 1.5
_UNEXPLAINED = 20.0
"""What a frame that fits no face counts for, among squared surprises."""
_PLAIN_GAIN = 5 * _UNEXPLAINED
_TRUSTING = {
    "estimator.gyro_scale_sd": 0.002,
    "estimator.wheel_scale_sd": 0.006,
    "estimator.slip_sd_deg": 0.3,
    "estimator.turn_sd_deg": 0.3,
    "estimator.left_sd_m": 0.002,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class SensorFit:
    """`placed_s` are the stamps of the frames in which a card lay on a face.

    `place_sds_m` are the deviations of each block's x and y on the map. `slide` is the stamp since
    which the estimator has held that the car was pushed, and how far. `squares` is the sum of the
    squared surprises of what was used.
    """

    estimate: Estimate
    place_sds_m: tuple[tuple[float, float], ...]
    slide: tuple[float, float] | None
    placed_s: tuple[float, ...]
    squares: float


def fit_sensors(log: DriveLog, prior: Settings, landmarks: Landmarks, start: Pose) -> SensorFit:
    """The car is at `start` at the first odometry. `prior` has the values to begin with."""
    driven, history = log.settings.vehicle, PoseHistory()
    correction = OdometryCorrection(
        prior.vehicle.gyro_scale / driven.gyro_scale, prior.vehicle.wheel_scale / driven.wheel_scale
    )
    first, *later = map(correction.apply, log.odometry)
    history.add(StampedPose(first.stamp_s, first.pose))
    estimator = Estimator(prior, landmarks, start, history)
    events: list[tuple[float, Odometry | Range | Detections]] = [
        *((odometry.stamp_s, odometry) for odometry in later),
        *((echo.stamp_s, echo) for echo in log.echoes),
        *((frame.stamp_s + _FRAME_WAIT_S, frame) for frame in log.frames),
    ]
    placed_s = []
    slid_s: float | None = None
    for _, event in sorted(events, key=itemgetter(0)):
        if isinstance(event, Odometry):
            history.add(StampedPose(event.stamp_s, event.pose))
            estimator.move(event)
        elif isinstance(event, Range):
            estimator.hear(event)
        elif estimator.see(event):
            placed_s.append(event.stamp_s)
            slid_s = (slid_s or event.stamp_s) if estimator.pushed_m > _SLID_M else None
    return SensorFit(
        estimate=estimator.estimate(),
        place_sds_m=tuple(estimator.body(body.obstacle)[1][:2] for body in landmarks.bodies),
        slide=None if slid_s is None else (slid_s, estimator.pushed_m),
        placed_s=tuple(placed_s),
        squares=math.prod(estimator.misfit),
    )


def slide_in(pushed: SensorFit, unpushed: SensorFit) -> tuple[float, float | None] | None:
    """The slide of a fit that allows for one, unless the fit that does not is about as good.

    One that the estimator took in by small steps has no length. Only the better fit shows it.
    """
    # One odd frame can pass for a push.
    unexplained = len(pushed.placed_s) - len(unpushed.placed_s)
    unexplained -= unexplained > 0
    gain = unpushed.squares + _UNEXPLAINED * unexplained - pushed.squares
    if not pushed.slide and unexplained > 0 and gain > _PLAIN_GAIN:
        return min({*pushed.placed_s} - {*unpushed.placed_s}), None
    return pushed.slide if gain > 0 else None


def trusting(settings: Settings) -> Settings:
    """With the doubts of a car whose settings are right, so that none of them can hide a push."""
    return changed(settings, _TRUSTING)


def open_minded(settings: Settings) -> Settings:
    """With more doubt than a car has that was never calibrated."""
    wide = {doubt: float(DECLARATIONS[doubt].default) * _WIDENING for doubt in DOUBTS}
    doubts = {doubt: max(sd, stated(settings, doubt)) for doubt, sd in wide.items()}
    return changed(settings, {doubt: in_range(doubt, sd) for doubt, sd in doubts.items()})


def starting_from(prior: Settings, fit: SensorFit) -> Settings:
    """For a second pass, which is then linearised about nearly the right values."""
    found = shown(fit.estimate.settings).values()
    return changed(prior, {each.setting: in_range(each.setting, each.value) for each in found})
