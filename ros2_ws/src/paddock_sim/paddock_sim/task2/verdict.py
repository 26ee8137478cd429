"""Runs Task 2 in the `fast` backend, and states the result of a run of any backend."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paddock_core.arena.start import CARPARK
from paddock_core.geometry import Pose
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_ros import topics
from paddock_ros.component import Component
from paddock_sim.evidence import Evidence, ending, leave_input, performance, read_evidence
from paddock_sim.fast import Car, run_recorded, run_unrecorded
from paddock_sim.stage import SprintStage, set_course
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task2.course import Course
from paddock_sim.task2.score import score

_DRAWN_EVERY = 8


@dataclass(frozen=True, slots=True)
class SprintVerdict:
    """`time_s` runs from START to DONE on the tablet, and `ranked_s` adds the penalties.

    `reason` is the mission's own.
    """

    outcome: str
    reason: str
    clean: bool
    blemishes: list[str]
    time_s: float
    contacts: int | None
    run_dir: str | None
    parked: bool
    wrong_side: bool
    obstacle2_measured_m: float | None
    measured_by: str | None
    cards: int
    cards_read: int
    penalty_s: float
    ranked_s: float | None
    touched: list[str]
    disqualifications: list[str]
    photos: list[str | None]

    @property
    def wrong(self) -> int:
        return self.wrong_side


@dataclass(frozen=True, slots=True)
class SprintCase:
    """`params` is a name, for the results."""

    params: str
    course: Course
    settings: Settings

    @property
    def name(self) -> str:
        return self.course.describe()

    @property
    def stage(self) -> SprintStage:
        return set_course(self.course, self.settings)


@dataclass(frozen=True, slots=True)
class SprintTrial:
    """`track` is the true path, thinned out for a picture."""

    verdict: SprintVerdict
    off_path: int
    track: list[Pose]


def try_sprint(case: SprintCase, mission: Component | None = None) -> SprintTrial:
    car = Car(case.settings, case.stage, mission)
    tablet = ScriptedTablet(None, case.settings.task1)
    motions: list[MotionResult] = []
    car.bus.subscribe(topics.MOTION_RESULT, motions.append)
    evidence = run_unrecorded(car, tablet)
    off_path = sum(motion.status is MotionStatus.OFF_PATH for motion in motions)
    return SprintTrial(judge_sprint(case, evidence, tablet), off_path, thinned(evidence.track))


def thinned(track: Sequence[Pose]) -> list[Pose]:
    return list(track[::-_DRAWN_EVERY][::-1])


def record_sprint(case: SprintCase) -> tuple[SprintVerdict, str | None]:
    """Run a case again, now recorded, and return the command that repeats it too."""
    car, tablet = Car(case.settings, case.stage), ScriptedTablet(None, case.settings.task1)
    evidence = read_evidence(run_recorded(car, case.settings, case.stage, tablet), car.evidence)
    command = leave_input(evidence, "task2", "course.json", case.course.as_document())
    return judge_sprint(case, evidence, tablet), command


def judge_run(case: SprintCase, folder: Path, tablet: ScriptedTablet) -> SprintVerdict:
    """Also leaves the picture of the path in the run."""
    return judge_sprint(case, read_evidence(folder), tablet)


def judge_sprint(case: SprintCase, evidence: Evidence, tablet: ScriptedTablet) -> SprintVerdict:
    vehicle, seen = case.settings.vehicle, evidence.measured
    run = performance(evidence, tablet, vehicle, CARPARK, case.course.solids)
    marks = score(case.stage, vehicle, evidence.track, run)
    return SprintVerdict(
        outcome=run.outcome.value,
        reason=ending(evidence, tablet)[1],
        clean=not marks.blemishes,
        blemishes=marks.blemishes,
        time_s=round(run.time_s, 2),
        contacts=evidence.contacts,
        run_dir=evidence.run_dir,
        parked=marks.parked,
        wrong_side=marks.wrong_side,
        obstacle2_measured_m=None if seen.length_m is None else round(seen.length_m, 3),
        measured_by=seen.length_by or None,
        cards=len(case.course.arrows),
        cards_read=marks.cards_read,
        penalty_s=marks.penalty_s,
        ranked_s=None if marks.disqualifications else round(run.time_s + marks.penalty_s, 2),
        touched=[touch.solid for touch in run.touches or ()],
        disqualifications=marks.disqualifications,
        photos=[evidence.photos.get(obstacle) for obstacle in (1, 2)],
    )
