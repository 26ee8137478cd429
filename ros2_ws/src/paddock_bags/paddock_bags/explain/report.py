"""An analysis as plain values: what `bag-debug --json` prints."""

import math
from typing import Any

from msgspec import to_builtins

from paddock_bags.explain.analysis import Analysis
from paddock_ros import topics

Report = dict[str, Any]


def report(analysis: Analysis) -> Report:
    window = analysis.selection
    whole = {
        "summary": _summary(analysis),
        "timeline": [
            {"t": event.t, "level": event.level.name, "source": event.source, "text": event.text}
            for event in analysis.timeline.events
        ],
        "legs": [
            leg.report()
            for leg in analysis.drift.legs
            if leg.end_s >= window.since_s and leg.start_s <= window.until_s
        ],
    }
    return {key: rounded(part) for key, part in whole.items()}


def _summary(analysis: Analysis) -> Report:
    faults, progress = analysis.faults, analysis.progress
    # The keys of Paddock's own missions are there in every run, so that programs can count on them.
    missions = {key: value for each in analysis.built_in for key, value in each.summary().items()}
    if name := analysis.outside_mission:
        missions["mission"] = {"name": name} | to_builtins(analysis.mission.summary(), enc_hook=str)
    return {
        "run": str(analysis.recording.path),
        "duration_s": analysis.bag.duration_s,
        "outcome": analysis.outcome,
        "reason": analysis.reason,
        "time_s": progress.result.time_s if progress.result else None,
        "first_problem": analysis.first_problem,
        "settings_off": to_builtins(analysis.settings_off),
        "estops": faults.estops,
        "obstacle_stops": faults.obstacle_stops,
        **missions,
        "link_drops": {
            "serial": faults.drops[topics.SERIAL_LINK],
            "tablet": faults.drops[topics.TABLET_LINK],
            **({"fleet": faults.drops[topics.FLEET_LINK]} if missions["route"] else {}),
        },
        "bad_lines": analysis.incidents.bad_lines,
        "reboots": faults.reboots,
        "watchdog_stops": faults.watchdog_stops,
        "battery_v": analysis.sensors.battery_v,
        "least_range_m": analysis.sensors.least_range_m,
        "messages": analysis.bag.messages,
        "topics": dict(sorted(analysis.bag.counts.items())),
        "cut_short": analysis.bag.cut_short,
        "timeline_omitted": analysis.timeline.omitted,
        "warnings": analysis.warnings,
    }


def rounded(value: Any) -> Any:
    """To a thousandth. JSON has no NaN, so that becomes null."""
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(inner) for inner in value]
    if isinstance(value, float):
        return round(value, 3) if math.isfinite(value) else None
    return value
