"""Shows a report in the terminal. Recorded text is shown as text, never as markup."""

from collections import defaultdict

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from paddock_bags.explain.report import Report
from paddock_bags.explain.timeline import explained
from paddock_bags.terminal import plain as plain

LEG_HEADINGS = (
    *("leg", "to", "at\ns", "length\nm", "plan\ns", "took\ns"),
    *("drift\nmax cm", "drift\nrms cm", "end\ncm", "end\n°", "result"),
)
_STYLES = {"DEBUG": "dim", "WARN": "yellow", "ERROR": "red", "FATAL": "bold red"}


def show(report: Report, console: Console) -> None:
    """The summary comes last, where it stays on the screen."""
    console.print(Text("Timeline", "bold"))
    width = min(max((len(event["source"]) for event in report["timeline"]), default=0), 20)
    for event in report["timeline"]:
        source = event["source"].ljust(width)
        line = f"{event['t']:8.2f}  {event['level']:<5}  {source}  {event['text']}"
        console.print(plain(line, _STYLES.get(event["level"], "")), soft_wrap=True)
    if not report["timeline"]:
        console.print("  no event")
    if report["legs"]:
        console.print(Text("\nLegs", "bold"), _legs(report["legs"]))
    console.print(Text("\nSummary", "bold"))
    for name, text in _summary(report["summary"]):
        console.print(Text.assemble((f"  {name:<14}", "dim"), text), soft_wrap=True)


def _number(value: float | None, scale: float = 1, digits: int = 1) -> str:
    return "-" if value is None else f"{value * scale:z.{digits}f}"


def _legs(legs: list[Report]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for heading in LEG_HEADINGS:
        table.add_column(heading, justify="left" if heading == "result" else "right")
    for leg in legs:
        table.add_row(*leg_row(leg))
    return table


def leg_row(leg: Report) -> tuple[str, ...]:
    return (
        str(leg["leg"]),
        f"{leg['obstacle']} {leg['face']}",
        _number(leg["t"]),
        _number(leg["length_m"], digits=2),
        *(_number(leg[key]) for key in ("planned_s", "driven_s")),
        *(_number(leg[key], 100) for key in ("max_drift_m", "rms_drift_m", "end_error_m")),
        _number(leg["end_error_deg"]),
        _result(leg),
    )


def _result(leg: Report) -> str:
    if leg["status"] == "SUCCEEDED":
        return "read" if leg["confirmed"] else "not read"
    if leg["confirmed"] and leg["status"] in ("CANCELLED", None):
        return "read early"
    return leg["status"] or "-"


def _summary(summary: Report) -> list[tuple[str, Text]]:
    lines = [(name, plain(text)) for name, text in facts(summary)]
    lines += [("warning", plain(text, "yellow")) for text in summary["warnings"]]
    lines.append(("outcome", plain(verdict(summary), f"bold {colour(summary)}")))
    if summary["first_problem"]:
        lines.append(("first problem", plain(summary["first_problem"], "bold")))
    return lines


def verdict(summary: Report) -> str:
    endless = "the route has not ended" if summary["route"] else "no run was started"
    outcome = summary["outcome"] or endless
    if summary["time_s"] is not None:
        outcome += f" after {summary['time_s']:.1f} s"
    return explained(outcome, summary["reason"])


def colour(summary: Report) -> str:
    good = "yellow" if summary["first_problem"] else "green"
    return good if summary["outcome"] in ("complete", None) else "red"


def facts(summary: Report) -> list[tuple[str, str]]:
    if summary["route"] or summary["floor"]:
        task = [*_route(summary["route"]), *_floor(summary["floor"])]
    else:
        task = _sprint(summary["task2"]) if summary["task2"] else _targets(summary["targets"])
    return [
        ("run", summary["run"]),
        ("recorded", f"{summary['duration_s']:.1f} s, {summary['messages']} messages"),
        *task,
        (
            "stops",
            f"{summary['estops']} emergency, {summary['obstacle_stops']} obstacle, "
            f"{summary['watchdog_stops']} watchdog",
        ),
        ("link drops", ", ".join(f"{n} {link}" for link, n in summary["link_drops"].items())),
        ("board", f"{summary['reboots']} reboots, {summary['bad_lines']} bad lines"),
        ("battery", _gauges(summary["battery_v"], "V")),
        ("least ranges", _gauges(summary["least_range_m"], "m")),
    ]


def _route(route: Report | None) -> list[tuple[str, str]]:
    if route is None:
        return []
    place = f"at {route['station_m']:.0f} m" if route["station_m"] is not None else ""
    text = ", ".join(filter(None, (route["phase"], route["course"], place)))
    return [("route", explained(text, route["detail"]))]


def _floor(floor: Report | None) -> list[tuple[str, str]]:
    if floor is None:
        return []
    peers, master = ", ".join(floor["peers"]) or "nobody", floor["master"] or "unknown"
    dropped = ", ".join(f"{n} {reason}" for reason, n in floor["dropped"].items() if n)
    return [
        ("floor", f"{floor['serial']} hears {peers}; the master is {master}"),
        ("tour", f"{floor['served']} stops served, {floor['fallbacks']} fallbacks"),
        ("dropped", dropped or "nothing"),
        *(("alarm", alarm) for alarm in floor["alarms"]),
    ]


def _sprint(sprint: Report) -> list[tuple[str, str]]:
    lengths = {key.removesuffix("_m"): sprint[key] for key in ("gap1_m", "gap2_m", "obstacle2_m")}
    method = f" (by {sprint['measured_by']})" if sprint["measured_by"] else ""
    return [
        ("arrows", ", ".join(side or "not read" for side in sprint["arrows"])),
        ("measured", _gauges(lengths, "m") + method),
        ("parked", "yes" if sprint["parked"] else f"NOT parked; it got to {sprint['last_step']}"),
    ]


def _targets(targets: list[Report]) -> list[tuple[str, str]]:
    lines, missed = [], defaultdict(list)
    for row in targets:
        if row["symbol"] is None:
            missed[row["reason"]].append(str(row["id"]))
        else:
            card = f"{row['name'] or '?'} (id {row['symbol']})"
            lines.append(("confirmed", f"obstacle {row['id']} shows {card} on face {row['face']}"))
    return (lines or [("confirmed", "none")]) + [
        ("missed", explained(f"obstacle{'s' * (len(ids) > 1)} {', '.join(ids)}", reason))
        for reason, ids in missed.items()
    ]


def _gauges(values: dict[str, float | None], unit: str) -> str:
    known = (f"{k.replace('_', ' ')} {v:.2f} {unit}" for k, v in values.items() if v is not None)
    return ", ".join(known) or "unknown"
