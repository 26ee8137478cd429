"""Shows a report in the terminal. Recorded text is shown as text, never as markup."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.report import Report, report
from paddock_bags.explain.timeline import explained, quantities
from paddock_bags.terminal import plain
from paddock_missions.explanation import Explanation

LEG_HEADINGS = (
    *("leg", "to", "at\ns", "length\nm", "plan\ns", "took\ns"),
    *("drift\nmax cm", "drift\nrms cm", "end\ncm", "end\n°", "result"),
)
_STYLES = {"DEBUG": "dim", "WARN": "yellow", "ERROR": "red", "FATAL": "bold red"}


def show(analysis: Analysis, console: Console) -> None:
    """The summary comes last, where it stays on the screen."""
    whole = report(analysis)
    show_timeline("Timeline", whole["timeline"], console)
    if whole["legs"]:
        console.print(Text("\nLegs", "bold"), _legs(whole["legs"]))
    console.print(Text("\nSummary", "bold"))
    summary = whole["summary"]
    lines = [(name, plain(text)) for name, text in facts(summary, analysis.mission)]
    lines += [("warning", plain(text, "yellow")) for text in summary["warnings"]]
    lines.append(("outcome", plain(verdict(summary), f"bold {colour(summary)}")))
    if summary["first_problem"]:
        lines.append(("first problem", plain(summary["first_problem"], "bold")))
    for name, text in lines:
        console.print(plain(f"  {name:<13} ", "dim"), text, sep="", soft_wrap=True)


def show_timeline(title: str, events: list[Report], console: Console) -> None:
    console.print(Text(title, "bold"))
    width = min(max((len(event["source"]) for event in events), default=0), 20)
    for event in events:
        source = event["source"].ljust(width)
        line = f"{event['t']:8.2f}  {event['level']:<5}  {source}  {event['text']}"
        console.print(plain(line, _STYLES.get(event["level"], "")), soft_wrap=True)
    if not events:
        console.print("  no event")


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


def verdict(summary: Report) -> str:
    endless = "the route has not ended" if summary["route"] else "no run was started"
    outcome = summary["outcome"] or endless
    if summary["time_s"] is not None:
        outcome += f" after {summary['time_s']:.1f} s"
    return explained(outcome, summary["reason"])


def colour(summary: Report) -> str:
    good = "yellow" if summary["first_problem"] else "green"
    return good if summary["outcome"] in ("complete", None) else "red"


def stops(summary: Report) -> str:
    return (
        f"{summary['estops']} emergency, {summary['obstacle_stops']} obstacle, "
        f"{summary['watchdog_stops']} watchdog"
    )


def facts(summary: Report, mission: Explanation) -> list[tuple[str, str]]:
    offsets = summary["settings_off"]
    mendable = any(off["setting"] for off in offsets)
    return [
        ("run", summary["run"]),
        ("recorded", f"{summary['duration_s']:.1f} s, {summary['messages']} messages"),
        *mission.facts(summary),
        ("stops", stops(summary)),
        ("link drops", ", ".join(f"{n} {link}" for link, n in summary["link_drops"].items())),
        ("board", f"{summary['reboots']} reboots, {summary['bad_lines']} bad lines"),
        ("battery", quantities(summary["battery_v"], "V")),
        ("least ranges", quantities(summary["least_range_m"], "m")),
        *(("setting off" if off["setting"] else "start", off["text"]) for off in offsets),
        *[("to mend", "`paddock calibrate --from RUN --write robot.yaml`")] * mendable,
    ]
