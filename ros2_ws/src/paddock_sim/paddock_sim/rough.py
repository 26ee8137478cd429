"""The rough world: a car and a floor as a team might really have them, drawn from the seed."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from numpy.random import Generator

from paddock_core.arena.start import CARPARK, outside_m, task1_start, task1_zone, task2_start
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import value_of
from paddock_core.settings.declare import AUTO, set_or
from paddock_core.settings.simulation import TruthSettings
from paddock_sim.seeds import Purpose, random_stream

_LONGEST_WHEELBASE_M = 0.25
_START = "truth.start_x_m", "truth.start_y_m", "truth.start_deg"
_START_TRIES = 100


@dataclass(frozen=True, slots=True)
class Range:
    """A draw is a whole number of steps, so what is printed of it is exact."""

    low: float
    high: float
    step: float = 0.0001

    def at(self, share: float) -> float:
        values = round((self.high - self.low) / self.step) + 1
        return round(self.low + math.floor(share * values) * self.step, 4)


# Estimates: no car was measured. Each row has its own draw by its place, so add new ones last.
RANGES = {
    "truth.gyro_scale": Range(0.98, 1.02),
    "truth.wheel_scale": Range(0.97, 1.03),
    "truth.steer_trim_deg": Range(-3, 3, 0.01),
    "truth.backlash_deg": Range(0, 3, 0.01),
    "truth.left_radius_m": Range(0.25, 0.32),
    "truth.right_radius_m": Range(0.25, 0.32),
    "truth.slip_deg": Range(0, 2, 0.01),
    "truth.friction_duty": Range(0.03, 0.17, 0.001),
    "truth.battery_v": Range(11.1, 12.6, 0.01),
    "truth.camera_pitch_deg": Range(-12, 12, 0.01),
    "truth.camera_yaw_deg": Range(-3, 3, 0.01),
    "truth.camera_roll_deg": Range(-3, 3, 0.01),
    "truth.camera_left_m": Range(-0.015, 0.015),
    "truth.exposure_s": Range(0.005, 0.025),
    "truth.readout_s": Range(0.03, 0.03),
    "truth.start_x_m": Range(-0.02, 0.02),
    "truth.start_y_m": Range(-0.02, 0.02),
    "truth.start_deg": Range(-5, 5, 0.01),
    "truth.block_offset_m": Range(0, 0.02),
    "truth.block_turn_deg": Range(0, 8, 0.01),
    "world.command_lag_s": Range(0.04, 0.12, 0.01),
    "world.servo_response_s": Range(0.12, 0.25, 0.001),
    # The default world's servo and motors. Left `auto`, they would follow what calibration writes.
    "truth.steer_time_s": Range(0.4, 0.4),
    "truth.free_speed_mps": Range(1.0, 1.1, 0.001),
}
NOT_IN_GAZEBO = {"truth.slip_deg": "Gazebo's tyres slip by its own physics; use `fast` or `ros`"}


def drawn(settings: Settings) -> Settings:
    """In the rough world, with a number for each value that was `auto`. Otherwise the same."""
    if settings.sim.world != "rough":
        return settings
    if settings.vehicle.wheelbase_m > _LONGEST_WHEELBASE_M:
        raise InputError(
            f"the rough world's ranges suit a wheelbase of up to {_LONGEST_WHEELBASE_M} m, and "
            f"vehicle.wheelbase_m is {settings.vehicle.wheelbase_m:g}; set `truth` by hand"
        )
    values = _draw(RANGES, random_stream(settings.sim.seed, Purpose.TRUTH))
    values |= _legal_start(settings, [values[name] for name in _START])
    sections: dict[str, dict[str, float]] = {"truth": {}, "world": {}}
    for name, value in values.items():
        if value_of(settings, name) == AUTO:
            section, key = name.split(".")
            sections[section][key] = value
    filled = {name: replace(getattr(settings, name), **new) for name, new in sections.items()}
    return replace(settings, **filled)


def _draw(names: Collection[str], rng: Generator) -> dict[str, float]:
    shares = rng.random(len(names)).tolist()
    return {name: RANGES[name].at(share) for name, share in zip(names, shares, strict=True)}


def _legal_start(settings: Settings, first: list[float]) -> dict[str, float]:
    """The rules have the whole car inside its zone, so a start that is not is drawn again."""
    if settings.sim.task == "task1":
        nominal, zone = task1_start(settings), task1_zone(settings)
    elif settings.sim.task == "task2":
        nominal, zone = task2_start(settings), CARPARK
    else:
        return {}

    def is_inside(x_m: float, y_m: float, turn_deg: float) -> bool:
        pose = Pose(nominal.x + x_m, nominal.y + y_m, nominal.yaw + math.radians(turn_deg))
        return not outside_m(pose, settings.vehicle, zone)

    truth = settings.truth
    stated = truth.start_x_m, truth.start_y_m, truth.start_deg
    if not is_inside(0, 0, 0) or (is_inside(*first) and is_inside(*map(set_or, stated, first))):
        return {}
    rng = random_stream(settings.sim.seed, Purpose.START)
    for _ in range(_START_TRIES):
        start = _draw(_START, rng)
        if is_inside(*start.values()) and is_inside(*map(set_or, stated, start.values())):
            return start
    return dict.fromkeys(_START, 0.0)


def without_truth(settings: Settings) -> Settings:
    """What a production component is given: no true value, and no world to draw one from."""
    world = replace(settings.world, command_lag_s=AUTO, servo_response_s=AUTO)
    sim = replace(settings.sim, world="default")
    return replace(settings, truth=TruthSettings(), world=world, sim=sim)


def applied_truth(settings: Settings, unsimulated: dict[str, str]) -> dict[str, float]:
    """Each value that was set or drawn, by its dotted name.

    `unsimulated` gives the reason for each name that this run cannot apply. Such a value is left
    out if it was drawn, and refused if it was set.
    """
    for name, reason in unsimulated.items():
        if value_of(settings, name) not in (AUTO, 0):
            raise InputError(f"{name} is set, but {reason}")
    true = drawn(settings)
    values = {name: value_of(true, name) for name in RANGES if name not in unsimulated}
    return {name: float(value) for name, value in values.items() if value != AUTO}
