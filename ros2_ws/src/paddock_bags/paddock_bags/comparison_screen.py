"""Puts a comparison of two runs into rows, and shows those in the terminal."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from paddock_bags import report_screen
from paddock_bags.explain.frames import card_name
from paddock_bags.explain.report import Report
from paddock_bags.explain.timeline import quantities
from paddock_bags.terminal import plain

HEADINGS = "A", "B", "B - A"


class Row(NamedTuple):
    name: str
    first: str
    second: str
    difference: str = ""


def show(whole: Report, console: Console, with_timelines: bool) -> None:
    for letter, run in zip("AB", whole["runs"], strict=True):
        if with_timelines:
            report_screen.show_timeline(f"Timeline of {letter}", run["timeline"], console)
    for letter, run in zip("AB", whole["runs"], strict=True):
        console.print(plain(f"{letter}  {run['summary']['run']}"), soft_wrap=True)
        for warning in run["summary"]["warnings"]:
            console.print(plain(f"   warning: {warning}", "yellow"), soft_wrap=True)
    for title, rows in sections(whole).items():
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        columns = 3 + any(row.difference for row in rows)
        for heading in (title, *HEADINGS)[:columns]:
            table.add_column(heading, overflow="fold")
        for row in rows:
            table.add_row(*map(plain, row[:columns]))
        console.print("", table)
    console.line()
    console.print(plain(" ".join(remarks(whole)), "bold"))


def remarks(whole: Report) -> list[str]:
    """The result in a few sentences."""
    compared = whole["comparison"]
    gain_s, settings = compared["time_difference_s"], compared["settings"]
    if gain_s is None:
        first, second = (outcome or "no run" for outcome in compared["outcome"])
        texts = [f"A: {first}; B: {second}."]
    elif round(gain_s, 2):
        texts = [f"B is {abs(gain_s):.2f} s {'slower' if gain_s > 0 else 'quicker'} than A."]
    else:
        texts = ["Both took the same time."]
    read = [sum(bool(card["symbol"][side]) for card in compared["cards"]) for side in (0, 1)]
    if read[0] != read[1]:
        texts.append(f"Cards read: {read[0]} by A, {read[1]} by B.")
    if compared["same_layout"] is False:
        texts.append("Their layouts differ.")
    if settings is None:
        texts.append("The settings are not compared: a run has no robot.yaml that can be read.")
    elif not settings:
        texts.append("Their settings are the same.")
    return texts


def sections(whole: Report) -> dict[str, list[Row]]:
    """By title. None is empty."""
    compared = whole["comparison"]
    parts = {
        "Result": _result([run["summary"] for run in whole["runs"]], compared["time_difference_s"]),
        "Cards": [_card(card, whole["runs"]) for card in compared["cards"]],
        "Legs": [*map(_leg, compared["legs"])],
        "Settings that differ": [
            Row(each["name"], *(json.dumps(v, ensure_ascii=False) for v in each["values"]))
            for each in compared["settings"] or ()
        ],
    }
    return {title: rows for title, rows in parts.items() if rows}


def _result(summaries: list[Report], difference_s: float | None) -> list[Row]:
    def row(name: str, text: Callable[[Report], str], difference: str = "") -> Row:
        first, second = map(text, summaries)
        return Row(name, first, second, difference)

    rows = [
        row("outcome", report_screen.verdict, _signed(difference_s)),
        row("first problem", lambda it: it["first_problem"] or "none"),
        row("stops", report_screen.stops),
        row("least battery", lambda it: quantities({"": it["battery_v"]["least"]}, "V").strip()),
    ]
    if any(summary["task2"] for summary in summaries):
        rows.append(row("measured", _course))
    return rows


def _course(summary: Report) -> str:
    keys = ("gap1_m", "gap2_m", "obstacle2_m") if summary["task2"] else ()
    return quantities({key.removesuffix("_m"): summary["task2"][key] for key in keys}, "m")


def _card(card: Report, runs: Iterable[Report]) -> Row:
    obstacle = card["obstacle"]

    def text(symbol: int | None, run: Report) -> str:
        summary = run["summary"]
        wanted = obstacle in summary["missed"] or (summary["task2"] and obstacle in (1, 2))
        return card_name(symbol) if symbol else "missed" if wanted else "-"

    first, second = map(text, card["symbol"], runs)
    return Row(f"obstacle {obstacle}", first, second, "differs" * (first != second))


def _leg(leg: Report) -> Row:
    def text(side: int) -> str:
        if (driven_s := leg["driven_s"][side]) is None:
            return "-"
        parts = [f"{driven_s:.1f} s"]
        if (length_m := leg["length_m"][side]) is not None:
            parts.append(f"{length_m:.2f} m")
        if (drift_m := leg["max_drift_m"][side]) is not None:
            parts.append(f"{drift_m * 100:.1f} cm off")
        if (legs := leg["legs"][side] or 0) > 1:
            parts.append(f"{legs} legs")
        return ", ".join(parts)

    first_s, second_s = leg["driven_s"]
    difference_s = None if None in leg["driven_s"] else second_s - first_s
    return Row(leg["to"], text(0), text(1), _signed(difference_s))


def _signed(difference_s: float | None) -> str:
    return "" if difference_s is None else f"{difference_s:+z.2f} s"
