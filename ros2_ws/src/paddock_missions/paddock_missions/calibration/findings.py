"""The values that calibration can find, when one counts as found, and the settings that follow."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from paddock_core.arena.estimate import Learnt
from paddock_core.errors import naming
from paddock_core.geometry import clamp
from paddock_core.settings import Settings
from paddock_core.settings.change import DECLARATIONS, changed, value_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Quantity:
    """`name` is the simulator's. Of a `relative` one, `sure` and `matters` are shares.

    A drive has shown it if its deviation is at most `sure`. A smaller error than `matters` is not
    worth naming.
    """

    name: str
    sure: float
    matters: float
    digits: int
    relative: bool = False


SENSORS = {
    "vehicle.gyro_scale": Quantity(name="gyro_scale", sure=0.005, matters=0.007, digits=4),
    "vehicle.wheel_scale": Quantity(name="wheel_scale", sure=0.008, matters=0.016, digits=4),
    "vehicle.slip_deg": Quantity(name="slip_deg", sure=0.6, matters=1.0, digits=2),
    "camera.tilt_deg": Quantity(name="camera_pitch_deg", sure=1.0, matters=2.0, digits=2),
    "camera.yaw_deg": Quantity(name="camera_yaw_deg", sure=0.8, matters=1.2, digits=2),
    "camera.roll_deg": Quantity(name="camera_roll_deg", sure=0.8, matters=1.2, digits=2),
    "camera.left_m": Quantity(name="camera_left_m", sure=0.005, matters=0.007, digits=4),
}
STEERING = {
    "vehicle.steer_trim_deg": Quantity(name="steer_trim_deg", sure=0.5, matters=1.0, digits=2),
    "vehicle.backlash_deg": Quantity(name="backlash_deg", sure=0.8, matters=1.2, digits=2),
    "vehicle.left_radius_m": Quantity(
        name="left_radius_m", sure=0.025, matters=0.06, digits=3, relative=True
    ),
    "vehicle.right_radius_m": Quantity(
        name="right_radius_m", sure=0.025, matters=0.06, digits=3, relative=True
    ),
    "vehicle.steer_time_s": Quantity(
        name="steer_time_s", sure=0.15, matters=0.2, digits=2, relative=True
    ),
    "tracker.command_delay_s": Quantity(
        name="command_delay_s", sure=0.025, matters=0.016, digits=3
    ),
    "tracker.servo_response_s": Quantity(
        name="servo_response_s", sure=0.04, matters=0.025, digits=3
    ),
}
DOUBTS: dict[str, tuple[float, *tuple[str, ...]]] = {
    "estimator.gyro_scale_sd": (0.002, "vehicle.gyro_scale"),
    "estimator.wheel_scale_sd": (0.004, "vehicle.wheel_scale"),
    "estimator.slip_sd_deg": (0.5, "vehicle.slip_deg"),
    "estimator.tilt_sd_deg": (5.0, "camera.tilt_deg"),
    "estimator.turn_sd_deg": (1.2, "camera.yaw_deg", "camera.roll_deg"),
    "estimator.left_sd_m": (0.002, "camera.left_m"),
}
"""By how much warmth or a knock may change the settings that each covers, from day to day."""
QUANTITIES = SENSORS | STEERING
RADII = "vehicle.left_radius_m", "vehicle.right_radius_m"
_BEYOND_SDS = 4
NO_TAPE = (
    "With no tape, the wheels' scale is only as good as the echoes: "
    "the speed of sound changes by 1% in 6 °C."
)

Found = Mapping[str, Learnt]
"""By setting. What the drives did not show is not in it."""


def shown(learnt: Iterable[Learnt]) -> Found:
    def is_sure(each: Learnt) -> bool:
        quantity = QUANTITIES[each.setting]
        return each.sd <= quantity.sure * (each.value if quantity.relative else 1)

    return {each.setting: each for each in learnt if each.setting in QUANTITIES and is_sure(each)}


def pooled(drives: Iterable[Iterable[Learnt]]) -> list[Learnt]:
    """The weighted means. Where drives disagree, the deviation grows to cover that."""
    by_setting: dict[str, list[Learnt]] = {}
    for drive in drives:
        for each in drive:
            by_setting.setdefault(each.setting, []).append(each)
    means = []
    for setting, all_of_it in by_setting.items():
        weight = sum(each.sd**-2 for each in all_of_it)
        mean = sum(each.value * each.sd**-2 for each in all_of_it) / weight
        scatter = sum(((each.value - mean) / each.sd) ** 2 for each in all_of_it)
        # Much of each error is the same in every run of one car, so more runs soon add nothing.
        least = min(each.sd for each in all_of_it) / math.sqrt(2)
        sd = math.sqrt(max(scatter / max(len(all_of_it) - 1, 1), 1) / weight)
        means.append(Learnt(setting, mean, max(sd, least)))
    return means


def stated(settings: Settings, setting: str) -> float:
    """What the car believes now."""
    if setting in RADII:
        return settings.vehicle.radii_m[RADII.index(setting)]
    return float(value_of(settings, setting))


def in_range(setting: str, value: float) -> float:
    low, high = DECLARATIONS[setting].limits or (value, value)
    return clamp(value, low, high)


def _possible(found: Learnt) -> float:
    """A true value at an end of its range, such as no backlash, is as often fitted beyond it."""
    end = in_range(found.setting, found.value)
    return end if abs(end - found.value) <= _BEYOND_SDS * found.sd else found.value


def fitting_values(settings: Settings, found: Found) -> dict[str, float]:
    """The changes to `settings`, by dotted name. None of them is flashed into the board."""
    values = {
        setting: round(_possible(found[setting]), quantity.digits) + 0.0
        for setting, quantity in QUANTITIES.items()
        if setting in found
    }
    if any(setting in found for setting in RADII):
        values |= {setting: values.get(setting, stated(settings, setting)) for setting in RADII}
        values["vehicle.min_radius_m"] = max(values[setting] for setting in RADII)
    for doubt, (drift, *covered) in DOUBTS.items():
        if all(setting in found for setting in covered):
            sd = math.hypot(drift, max(found[setting].sd for setting in covered))
            values[doubt] = round(sd, QUANTITIES[covered[0]].digits)
    return values


def with_values(settings: Settings, values: Mapping[str, float]) -> Settings:
    with naming("the fit gives no car that can be"):
        return changed(settings, values)
