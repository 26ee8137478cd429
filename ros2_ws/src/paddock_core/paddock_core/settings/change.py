"""Reads and changes settings by their dotted names, checking every value."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.declare import AUTO, Declaration, Value

DECLARATIONS: dict[str, Declaration] = {
    f"{section.name}.{entry.name}": entry.metadata[Declaration]
    for section in fields(Settings)
    for entry in fields(getattr(Settings(), section.name))
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_TRUTHS = {"true": True, "false": False}


def value_of(settings: Settings, name: str) -> Value:
    section, key = name.split(".")
    value: Value = getattr(getattr(settings, section), key)
    return value


def parse_changes(changes: Iterable[str]) -> dict[str, object]:
    """Read each KEY=VALUE of `--set`. Of a key that is repeated, the last counts."""
    values: dict[str, object] = {}
    for change in changes:
        name, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: expected KEY=VALUE, such as planner.vantages=5")
        values[name.strip()] = value
    return values


def changed(settings: Settings, changes: Mapping[str, object]) -> Settings:
    """A copy with new values. Text is read as the setting's type, as `--set` needs."""
    for name, value in changes.items():
        checked = checked_setting(name, value)
        section, key = name.split(".")
        settings = replace(
            settings, **{section: replace(getattr(settings, section), **{key: checked})}
        )
    settings.vehicle.check()
    if settings.fleet.battery_empty_v >= settings.fleet.battery_full_v:
        raise InputError("fleet.battery_empty_v must be less than fleet.battery_full_v")
    if settings.tour.charge_below_pct >= settings.tour.charged_pct:
        raise InputError("tour.charge_below_pct must be less than tour.charged_pct")
    if settings.route.mission == "route" and settings.tour.stops:
        raise InputError("tour.stops names stops, but route.mission is route; make it tour")
    if settings.route.mission == "tour" and not settings.indoors:
        raise InputError("route.mission tour needs obstacle_stop.all_round and route.map_pose")
    settings.board.check()
    settings.moves.check()
    return settings


def checked_setting(name: str, given: object) -> Value:
    """By itself: the rules between settings are for `changed`, which has them all."""
    if name not in DECLARATIONS:
        near = difflib.get_close_matches(name, DECLARATIONS, n=1)
        hint = f"did you mean {near[0]}?" if near else "`paddock settings` lists them"
        raise InputError(f"there is no setting {name}; {hint}")
    return checked_value(name, given, DECLARATIONS[name])


def checked_value(name: str, given: object, declaration: Declaration) -> Value:
    if (may_be_auto := declaration.is_auto_number) and str(given).strip().lower() == AUTO:
        return AUTO
    kind = float if may_be_auto else type(declaration.default)
    value = _as_kind(given, kind)
    if value is None:
        wanted = _KINDS[kind] + f" or {AUTO}" * may_be_auto
        raise InputError(f"{name} is {reprlib.repr(given)}, but must be {wanted}")
    if choices := declaration.choices:
        for choice in choices:
            if str(choice).lower() == str(value).strip().lower():
                return choice
        raise InputError(f"{name} is {reprlib.repr(given)}; use {' or '.join(map(str, choices))}")
    if declaration.limits and not isinstance(value, str):
        low, high = declaration.limits
        if not low <= value <= high:
            allowed = f"{low} to {high} {declaration.unit}".strip()
            raise InputError(f"{name} is {value}, outside its range of {allowed}")
    return value


def _as_kind(given: object, kind: type[Value]) -> Value | None:
    if kind is bool:
        return _TRUTHS.get(str(given).strip().lower())
    if kind is str:
        return given if isinstance(given, str) else None
    if isinstance(given, str | int | float) and not isinstance(given, bool):
        with suppress(ValueError, OverflowError):
            number = float(given)
            if kind is float or number.is_integer():
                return kind(number)
    return None
