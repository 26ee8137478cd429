"""Runs the cases of a sweep of either task, records its failures, and compares its settings."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, NoReturn, TypeVar

import typer
from rich import box
from rich.progress import track
from rich.table import Table
from rich.text import Text

from paddock_cli.options import notices, screen
from paddock_cli.sim.command import Backend, Perception
from paddock_cli.sim.graph_trials import repeat_command
from paddock_sim import sweep
from paddock_sim.sweep import Case, Tally, Trial
from paddock_sim.task2.verdict import SprintCase, SprintTrial
from paddock_sim.vehicle.geometric import describe_detector

MAX_RECORDED = 50
_CaseT = TypeVar("_CaseT", Case, SprintCase)
_TrialT = TypeVar("_TrialT", Trial, SprintTrial)


def run_cases(
    cases: list[_CaseT],
    attempt: Callable[[_CaseT], _TrialT],
    jobs: int | None,
    scheduler: str | None,
) -> list[_TrialT]:
    cores = min(jobs or len(os.sched_getaffinity(0)), len(cases))
    with sweep.dask_workers(scheduler) if scheduler else sweep.local_workers(cores) as workers:
        trials = workers.map(attempt, cases)
        return list(track(trials, "Running", len(cases), console=notices, transient=True))


def results_of(
    cases: list[_CaseT],
    done: list[_TrialT],
    record: Callable[[_CaseT], tuple[Any, str | None]],
    backend: Backend = Backend.FAST,
) -> list[dict[str, object]]:
    results, recorded = [], 0
    for case, trial in zip(cases, done, strict=True):
        seed, repeat = case.settings.sim.seed, None
        if not trial.verdict.clean:
            notices.print(f"{case.name}, seed {seed}: {'; '.join(trial.verdict.blemishes)}")
        if not trial.verdict.clean and backend is not Backend.FAST:
            repeat = repeat_command(backend, case.settings, trial.verdict)
            notices.print(f"  {repeat}", style="dim")
        # One seed gives one run, so a failure can be recorded afterwards, and on this machine.
        elif not trial.verdict.clean and (recorded := recorded + 1) <= MAX_RECORDED:
            verdict, repeat = record(case)
            trial = replace(trial, verdict=verdict)
            notices.print(f"  {repeat or 'It could not be recorded.'}", style="dim")
        perception = Perception.GEOMETRIC if case.settings.sim.geometric else Perception.CAMERA
        names = {"params": case.params, "seed": seed, "perception": perception}
        names["detector"] = describe_detector(case.settings)
        results.append(
            {**names, **asdict(trial.verdict), "off_path": trial.off_path, "repeat": repeat}
        )
    if recorded > MAX_RECORDED:
        notices.print(f"Only the first {MAX_RECORDED} of {recorded} failed runs were recorded.")
    return results


def report(
    head: dict[str, object],
    results: list[dict[str, object]],
    done: Sequence[Trial | SprintTrial],
    as_json: bool,
) -> NoReturn:
    total = sweep.tally(done)
    tallies = {
        str(name): sweep.tally(
            [t for r, t in zip(results, done, strict=True) if r["params"] == name]
        )
        for name in dict.fromkeys(result["params"] for result in results)
    }
    detectors = {result["params"]: str(result["detector"]) for result in results}
    head = {**head, "detector": "; ".join(dict.fromkeys(detectors.values()))}
    if as_json:
        compared = [
            {"params": name, "detector": detectors[name], **asdict(tally)}
            for name, tally in tallies.items()
        ]
        print(json.dumps({**head, **asdict(total), "comparison": compared, "results": results}))
    else:
        screen.print(_table(tallies))
        screen.print(f"Detector: {head['detector']}")
        if head.get("page"):
            screen.print(f"Paths: {head['page']}")
    raise typer.Exit(0 if total.clean == total.runs else 1)


def _table(tallies: dict[str, Tally]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column("settings", overflow="fold")
    for heading in ("runs", "clean", "cards read", "complete", "mean time", "wrong", "OFF_PATH"):
        table.add_column(heading, justify="right")
    for name, t in tallies.items():
        mean = "" if t.mean_time_s is None else f"{t.mean_time_s:.1f} s"
        cells = (
            t.runs,
            t.clean,
            f"{t.cards_read} of {t.cards}",
            t.complete,
            mean,
            t.wrong_reports,
            t.off_path,
        )
        table.add_row(Text(name), *map(str, cells))
    return table
