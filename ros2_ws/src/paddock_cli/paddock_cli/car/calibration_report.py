"""What `paddock calibrate` prints: each value beside the one that the settings state."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.table import Table

from paddock_cli.options import screen
from paddock_core.settings import Settings
from paddock_missions.calibration.findings import QUANTITIES, RADII, stated
from paddock_missions.calibration.fit import TOLERANCE, Calibration
from paddock_missions.calibration.steering import Steering

_FIGURES = "turning_radius_m", "top_speed_mps", "steering_lag_s"


def as_json(found: Calibration, settings: Settings, truth: Mapping[str, float]) -> dict[str, Any]:
    """What a drive did not show is measured as null. Only a simulated car has a `truth`."""
    fitted, vehicle = found.applied_to(settings), settings.vehicle
    turned = any(setting in found.found for setting in RADII)
    timed = "tracker.command_delay_s" in found.found
    measured = (
        fitted.vehicle.min_radius_m if turned else None,
        found.top_speed_mps,
        Steering.of(fitted).lag_s if timed else None,
    )
    given = vehicle.min_radius_m, vehicle.top_speed_mps, Steering.of(settings).lag_s
    report: dict[str, Any] = {
        "ok": all(
            m is None or abs(m / g - 1) <= TOLERANCE for m, g in zip(measured, given, strict=True)
        )
    }
    for name, value, profile in zip(_FIGURES, measured, given, strict=True):
        report[name] = {"measured": value and round(value, 4), "profile": round(profile, 4)}
    for setting, quantity in QUANTITIES.items():
        learnt = found.found.get(setting)
        report[quantity.name] = {
            "measured": learnt and round(learnt.value, 5),
            "sd": learnt and round(learnt.sd, 5),
            "profile": stated(settings, setting),
            "setting": setting,
            **({"truth": round(truth[setting], 5)} if truth else {}),
        }
    sections: dict[str, dict[str, float]] = {}
    for setting, value in found.changes(settings).items():
        section, key = setting.split(".")
        sections.setdefault(section, {})[key] = value
    return report | {"settings": sections, "notes": list(found.notes)}


def show(report: Mapping[str, Any]) -> None:
    rows = [(report[quantity.name], quantity.digits) for quantity in QUANTITIES.values()]
    columns = ["measured", "sd", "profile", *["truth"] * ("truth" in rows[0][0])]
    table = Table("", box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column("±" if column == "sd" else column, justify="right")
    for row, digits in rows:
        cells = ("" if row[key] is None else f"{row[key]:z.{digits}f}" for key in columns)
        first, *rest = cells
        table.add_row(row["setting"], first or "not shown", *rest)
    figures = Table("", "measured", "profile", "off by", box=box.SIMPLE_HEAD)
    for name in _FIGURES:
        if (value := report[name]["measured"]) is not None:
            given = report[name]["profile"]
            figures.add_row(name, f"{value:.3f}", f"{given:.3f}", f"{value / given - 1:+.1%}")
    screen.print(table, figures)
    if any(row["measured"] is None for row, _ in rows):
        screen.print("What is not shown stays as it is. ± is one standard deviation.")
    for note in report["notes"]:
        screen.print(note)
    if report["file"]:
        screen.print(f"Wrote {report['file']}")
        return
    screen.print("Add --write FILE to keep them, or put these in robot.yaml:\n")
    screen.print("/**:\n  ros__parameters:")
    for section, values in report["settings"].items():
        screen.print(f"    {section}:", *(f"      {k}: {v}" for k, v in values.items()), sep="\n")
