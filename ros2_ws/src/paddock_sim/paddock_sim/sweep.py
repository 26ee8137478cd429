"""Many runs of the `fast` backend: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean

from paddock_core.arena.layout_file import Layout
from paddock_core.arena.mission import Outcome
from paddock_core.arena.plan import Plan
from paddock_core.errors import InputError
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings import Settings
from paddock_ros import topics
from paddock_sim.evidence import leave_input, read_evidence
from paddock_sim.fast import Car, run_recorded, run_unrecorded
from paddock_sim.stage import set_stage
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.verdict import Verdict, judge
from paddock_sim.task2.verdict import SprintTrial

_CONNECT_S = 10


@dataclass(frozen=True, slots=True)
class Case:
    """`arena` and `params` are names, for the results."""

    arena: str
    params: str
    layout: Layout
    settings: Settings

    @property
    def name(self) -> str:
        return self.arena


@dataclass(frozen=True, slots=True)
class Trial:
    verdict: Verdict
    planned_s: float
    off_path: int


@dataclass(frozen=True, slots=True)
class Tally:
    """`mean_time_s` is over the complete runs, and None if there is none."""

    runs: int
    clean: int
    complete: int
    mean_time_s: float | None
    wrong_reports: int
    off_path: int
    cards: int
    cards_read: int
    disqualified: int


def try_case(case: Case) -> Trial:
    settings = case.settings
    stage = set_stage(case.layout, settings)
    car, tablet = Car(settings, stage), ScriptedTablet(stage.given, settings.task1)
    plans: list[Plan] = []
    motions: list[MotionResult] = []
    car.bus.subscribe(topics.PLAN, plans.append)
    car.bus.subscribe(topics.MOTION_RESULT, motions.append)
    verdict = judge(run_unrecorded(car, tablet), stage, tablet, settings)
    off_path = sum(motion.status is MotionStatus.OFF_PATH for motion in motions)
    return Trial(verdict, round(plans[0].time_s, 2) if plans else 0.0, off_path)


def record_case(case: Case) -> tuple[Verdict, str | None]:
    """Run a case again, now recorded, and return the command that repeats it too."""
    settings, layout = case.settings, case.layout
    stage = set_stage(layout, settings)
    car, tablet = Car(settings, stage), ScriptedTablet(stage.given, settings.task1)
    evidence = read_evidence(run_recorded(car, settings, stage, tablet), car.evidence)
    command = leave_input(evidence, "task1", "arena.json", arena_document(layout))
    return judge(evidence, stage, tablet, settings), command


def arena_document(layout: Layout) -> dict[str, object]:
    obstacles = [
        {"id": o.id, "x": o.x, "y": o.y, "face": o.face.value}
        | ({"symbol": layout.symbols[o.id]} if o.id in layout.symbols else {})
        for o in layout.arena.obstacles
    ]
    return {"obstacles": obstacles}


def tally(trials: Sequence[Trial | SprintTrial]) -> Tally:
    verdicts = [trial.verdict for trial in trials]
    times_s = [v.time_s for v in verdicts if v.outcome == Outcome.COMPLETE.value]
    return Tally(
        len(verdicts),
        sum(verdict.clean for verdict in verdicts),
        len(times_s),
        round(fmean(times_s), 2) if times_s else None,
        sum(verdict.wrong for verdict in verdicts),
        sum(trial.off_path for trial in trials),
        sum(verdict.cards for verdict in verdicts),
        sum(verdict.cards_read for verdict in verdicts),
        sum(bool(verdict.disqualifications) for verdict in verdicts),
    )


@contextmanager
def local_workers(jobs: int) -> Iterator[Executor]:
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(jobs, context, _leave_signals_to_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def dask_workers(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install '.[cluster]'") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_S)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {scheduler}: cannot connect: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, _CONNECT_S)
        except TimeoutError as error:
            raise InputError(f"--scheduler {scheduler}: the cluster has no worker") from error
        yield client.get_executor(pure=False)
