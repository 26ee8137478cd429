"""Judges a Task 1 run by the competition's rules, from the truth and what the car reported."""

from rich import box
from rich.table import Table

from paddock_core.arena.cards import NAMES
from paddock_core.arena.start import task1_zone
from paddock_core.mission import Outcome
from paddock_missions.score import Evidence, Score
from paddock_sim.competition import breaches
from paddock_sim.task1.reach import unreadable
from paddock_sim.task1.stage import Task1Stage

TIME_LIMIT_S = 360.0
POINTS = 10
"""For a right id. A wrong one costs as much."""


def score(stage: Task1Stage, run: Evidence) -> Score:
    """A miss is excused if no car could have read the card. The last id gives the ranked time."""
    symbols, shown = stage.symbols, dict(run.reports)
    excused = missed = symbols.keys() - shown
    if missed:
        lost = unreadable(stage.true, stage.start, stage.settings, stage.blocks)
        excused = missed.intersection(lost)
    barred = breaches(stage, run, ("start zone", task1_zone(stage.settings)), TIME_LIMIT_S, shown)
    found = barred.copy()
    if run.outcome is Outcome.ESTOP:
        barred.append("it did not stop by itself")
    for obstacle, symbol in run.reports:
        if obstacle not in symbols:
            found.append(f"obstacle {obstacle} was reported, but there is none")
        elif symbol != symbols[obstacle]:
            found.append(f"obstacle {obstacle} was reported as {symbol}, not {symbols[obstacle]}")
    found += [f"obstacle {o} was not reported" for o in symbols if o in missed - excused]

    targets, table = [], Table("obstacle", "card", "reported", "", box=box.SIMPLE_HEAD)
    for o, truth in symbols.items():
        target = {"id": o, "truth": truth, "reported": shown.get(o), "photo": run.photos.get(o)}
        targets.append(target | {"excused": o in excused})
        mark = {None: "missed", truth: "right"}.get(shown.get(o), "WRONG")
        mark += ": no view of it can be reached" * (o in excused)
        table.add_row(str(o), _card(truth), _card(shown.get(o)), mark)
    right = sum(symbols.get(obstacle) == symbol for obstacle, symbol in shown.items())
    points, ranked = POINTS * (2 * right - len(shown)), bool(shown) and not barred
    ranked_s = round(run.last_report_s, 2)
    return Score(
        blemishes=found,
        disqualifications=barred,
        cards=len(symbols),
        cards_read=right,
        wrong=len(symbols) - len(missed) - right,
        ranked_s=ranked_s if ranked else None,
        details={"targets": targets, "points": points},
        headline=f"{points} points" + f", with the last id after {ranked_s:.1f} s" * ranked,
        remarks=[table],
    )


def _card(symbol: int | None) -> str:
    return "" if symbol is None else f"{symbol} ({NAMES.get(symbol, '?')})"
