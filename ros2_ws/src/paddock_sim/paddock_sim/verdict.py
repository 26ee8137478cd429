"""Closes a simulated run of any backend: scores it, draws it, and states the result."""

from dataclasses import dataclass
from pathlib import Path

from paddock_bags.analysis import Analysis
from paddock_bags.locate import locate
from paddock_bags.plot import draw_analysis
from paddock_bags.run_folder import PATH_PLOT
from paddock_bags.timeline import Selection
from paddock_core.arena import START
from paddock_core.mission import Outcome
from paddock_core.plan import TourRequest
from paddock_core.settings import Settings
from paddock_planning.planner import Planner
from paddock_sim.score import Performance, blemishes
from paddock_sim.stage import Stage
from paddock_sim.tablet import ScriptedTablet
from paddock_sim.truth import count_contacts


@dataclass(frozen=True, slots=True)
class TargetResult:
    id: int
    truth: int
    reported: int | None
    photo: str | None


@dataclass(frozen=True, slots=True)
class Verdict:
    """`time_s` runs from START to DONE on the tablet. `reason` is the mission's own."""

    outcome: str
    reason: str
    clean: bool
    blemishes: list[str]
    time_s: float
    contacts: int | None
    run_dir: str
    targets: list[TargetResult]


def judge(folder: Path, stage: Stage, tablet: ScriptedTablet, settings: Settings) -> Verdict:
    analysis = Analysis(locate(folder), Selection())
    draw_analysis(folder / PATH_PLOT, analysis)
    result, saved = analysis.progress.result, analysis.progress.targets
    if tablet.done and result:
        outcome, reason = result.outcome, result.reason
    else:
        outcome, reason = Outcome.FAILED, tablet.complaint or "the recording holds no result"
    run = Performance(outcome, tablet.time_s, tablet.reports, count_contacts(folder))
    reported = dict(run.reports)
    all_reported = reported.keys() == stage.symbols.keys()
    found = blemishes(run, stage.symbols, () if all_reported else _unreachable(stage, settings))
    photos = {obstacle: str(folder / t.photo) for obstacle, t in saved.items() if t.photo}
    targets = [
        TargetResult(obstacle, symbol, reported.get(obstacle), photos.get(obstacle))
        for obstacle, symbol in stage.symbols.items()
    ]
    time_s = round(run.time_s, 2)
    return Verdict(
        outcome.value, reason, not found, found, time_s, run.contacts, str(folder), targets
    )


def _unreachable(stage: Stage, settings: Settings) -> list[int]:
    # With the planner's defaults: settings that cripple it must not excuse what it then misses.
    planner = Planner(Settings(vehicle=settings.vehicle))
    plan = planner.tour(TourRequest.of_all(stage.true, START))
    return [entry.obstacle for entry in plan.unreachable]
