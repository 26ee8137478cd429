"""Names the settings that a run shows to be off, and a start that was."""

from dataclasses import dataclass

from paddock_core.arena.estimate import Learnt
from paddock_core.settings import Settings
from paddock_missions.calibration.findings import QUANTITIES, stated
from paddock_missions.calibration.runs import RunFit

_SURE_SDS = 2.0
# By name: the least error that is worth naming, and what a positive and a negative one mean.
_START = {
    "start_x_m": (0.013, "east of", "west of"),
    "start_y_m": (0.013, "north of", "south of"),
    "start_deg": (2.5, "to the left", "to the right"),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Offset:
    """`name` is as in the section `truth`. The start has no `setting`."""

    name: str
    setting: str | None
    stated: float
    value: float
    sd: float
    text: str


def diagnose(fit: RunFit, settings: Settings) -> list[Offset]:
    """The plainest first."""
    found = [_setting_off(each, settings) for each in fit.learnt]
    found += map(_start_off, fit.start)
    return sorted(filter(None, found), key=lambda off: -abs(off.value - off.stated) / off.sd)


def _setting_off(learnt: Learnt, settings: Settings) -> Offset | None:
    quantity, believed = QUANTITIES[learnt.setting], stated(settings, learnt.setting)
    least = quantity.matters * (believed if quantity.relative else 1)
    if abs(learnt.value - believed) < max(least, _SURE_SDS * learnt.sd):
        return None
    value, sd = (f"{number:z.{quantity.digits}f}" for number in (learnt.value, learnt.sd))
    text = f"{learnt.setting} is {believed:g}, but this run shows {value} ± {sd}"
    return Offset(
        name=quantity.name,
        setting=learnt.setting,
        stated=believed,
        value=learnt.value,
        sd=learnt.sd,
        text=text,
    )


def _start_off(learnt: Learnt) -> Offset | None:
    name, size = learnt.setting, abs(learnt.value)
    least, *ways = _START[name]
    if size < max(least, _SURE_SDS * learnt.sd):
        return None
    way = ways[learnt.value < 0]
    how = (
        f"turned {size:.1f}° {way}"
        if name == "start_deg"
        else f"{size * 100:.1f} cm {way} its place"
    )
    text = f"the car was put down {how}"
    return Offset(name=name, setting=None, stated=0.0, value=learnt.value, sd=learnt.sd, text=text)
