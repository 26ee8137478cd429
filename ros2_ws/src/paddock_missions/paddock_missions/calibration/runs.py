"""Fits a car's values to a run of Task 1 or Task 2."""

import math
from dataclasses import dataclass, replace

from paddock_core.arena.estimate import Learnt
from paddock_core.arena.layout import Arena
from paddock_core.arena.start import task1_start, task2_start
from paddock_core.geometry import Pose, wrap_angle
from paddock_missions.calibration import findings
from paddock_missions.calibration.log import DriveLog
from paddock_missions.calibration.steering import Steering, Track, fit_steering


@dataclass(frozen=True, slots=True, kw_only=True)
class RunFit:
    """`start` is how far from its place the car was put down, named as in the section `truth`.

    `slide` is the stamp at which the cards first showed one, and its length if that is known.
    `turned_s` is when the car first turned further than it had steered.
    """

    learnt: tuple[Learnt, ...] = ()
    start: tuple[Learnt, ...] = ()
    slide: tuple[float, float | None] | None = None
    turned_s: float | None = None


def fit_run(log: DriveLog, arena: Arena | None) -> RunFit:
    """With no `arena` it is a run of Task 2. The car stands on its start at the first odometry."""
    seen = log.odometry and any(frame.cards for frame in log.frames)
    fit = _fit_sensors(log, arena) if seen else RunFit()
    track, stated = Track(log, findings.shown(fit.learnt)), Steering.of(log.settings)
    if (steered := fit_steering(track, stated)) is None:
        return replace(fit, turned_s=track.turned_by_hand_s(stated))
    turned_s = track.turned_by_hand_s(steered.steering)
    return replace(fit, learnt=(*fit.learnt, *steered.learnt), turned_s=turned_s)


def _fit_sensors(log: DriveLog, arena: Arena | None) -> RunFit:
    # Only here: they load numba, which a run with no frames can do without.
    from paddock_missions.calibration import sensors
    from paddock_missions.estimation import landmarks

    settings = log.settings
    if arena is None:
        start, expected = task2_start(settings), landmarks.course_landmarks()
    else:
        start, expected = task1_start(settings), landmarks.arena_landmarks(arena, settings)
    prior, expected = sensors.open_minded(settings), landmarks.with_start(expected)
    first = sensors.fit_sensors(log, prior, expected, start)
    unpushed = replace(prior, perception=replace(prior.perception, push_m=0.0))
    fit = sensors.fit_sensors(log, sensors.starting_from(unpushed, first), expected, start)
    trusted = sensors.fit_sensors(log, sensors.trusting(prior), expected, start)
    # Part of a slide passes for errors of the car, so such a run tells nothing of those.
    if slide := sensors.slide_in(trusted, fit) or sensors.slide_in(first, fit):
        return RunFit(slide=slide)
    if not fit.placed_s:
        return RunFit()
    *_, put_down = fit.estimate.blocks
    off = _start_error(put_down.pose, start, fit.place_sds_m[-1], fit.estimate.heading_sd_rad)
    return RunFit(learnt=fit.estimate.settings, start=off)


def _start_error(
    found: Pose, start: Pose, sds_m: tuple[float, float], sd_rad: float
) -> tuple[Learnt, ...]:
    return (
        Learnt("start_x_m", found.x - start.x, sds_m[0]),
        Learnt("start_y_m", found.y - start.y, sds_m[1]),
        Learnt("start_deg", math.degrees(wrap_angle(found.yaw - start.yaw)), math.degrees(sd_rad)),
    )
