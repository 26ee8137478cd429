"""States the result of a Task 1 run of any backend."""

from dataclasses import dataclass

from paddock_core.arena.start import task1_zone
from paddock_core.settings import Settings
from paddock_sim.evidence import Evidence, ending, performance
from paddock_sim.stage import Stage
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.reach import unreadable
from paddock_sim.task1.score import score


@dataclass(frozen=True, slots=True)
class TargetResult:
    """A miss is `excused` if no car could have read the card."""

    id: int
    truth: int
    reported: int | None
    photo: str | None
    excused: bool


@dataclass(frozen=True, slots=True)
class Verdict:
    """`time_s` runs from START to DONE on the tablet, and `ranked_s` to the last id.

    `reason` is the mission's own.
    """

    outcome: str
    reason: str
    clean: bool
    blemishes: list[str]
    time_s: float
    contacts: int | None
    run_dir: str | None
    targets: list[TargetResult]
    cards: int
    cards_read: int
    points: int
    ranked_s: float | None
    touched: list[str]
    disqualifications: list[str]

    @property
    def wrong(self) -> int:
        return sum(target.reported not in (None, target.truth) for target in self.targets)


def judge(evidence: Evidence, stage: Stage, tablet: ScriptedTablet, settings: Settings) -> Verdict:
    solids = {f"obstacle {obstacle.id}": obstacle.bounds for obstacle in stage.true.obstacles}
    run = performance(evidence, tablet, settings.vehicle, task1_zone(settings), solids)
    reported = dict(run.reports)
    missed = stage.symbols.keys() - reported
    excused = missed.intersection(unreadable(stage.true, stage.start, settings) if missed else ())
    marks = score(run, stage.symbols, excused)
    ranked = reported and not marks.disqualifications
    return Verdict(
        outcome=run.outcome.value,
        reason=ending(evidence, tablet)[1],
        clean=not marks.blemishes,
        blemishes=marks.blemishes,
        time_s=round(run.time_s, 2),
        contacts=evidence.contacts,
        run_dir=evidence.run_dir,
        targets=[
            TargetResult(o, symbol, reported.get(o), evidence.photos.get(o), o in excused)
            for o, symbol in stage.symbols.items()
        ],
        cards=len(stage.symbols),
        cards_read=marks.cards_read,
        points=marks.points,
        ranked_s=round(tablet.last_report_s, 2) if ranked else None,
        touched=[touch.solid for touch in run.touches or ()],
        disqualifications=marks.disqualifications,
    )
