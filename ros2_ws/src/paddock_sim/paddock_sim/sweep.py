"""Many runs: what is kept of each, and the workers, on this machine or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from typing import Any

from paddock_core.errors import InputError, naming
from paddock_core.mission import Outcome
from paddock_core.motion import MotionStatus
from paddock_missions.score import Trial, Verdict
from paddock_missions.spec import load_spec
from paddock_missions.stage import Stage
from paddock_ros import topics
from paddock_sim.fast import Car
from paddock_sim.judging import RunLog

_CONNECT_S = 10
_DRAWN_EVERY = 8
# The most that a ProcessPoolExecutor accepts there.
_MOST_ON_WINDOWS = 61


def try_stage(stage: Stage) -> Trial[Stage]:
    """In the `fast` backend, unrecorded."""
    car = Car(stage)
    return trial_of(stage, car.log, car.run())


def trial_of(stage: Stage, log: RunLog, verdict: Verdict) -> Trial[Stage]:
    drawn = load_spec(stage.settings.sim.task).sweep_page is not None
    return Trial(
        stage=stage,
        verdict=replace(verdict, remarks=()),
        off_path=sum(m.status is MotionStatus.OFF_PATH for m in log.heard[topics.MOTION_RESULT]),
        track=log.track[::-_DRAWN_EVERY][::-1] if drawn else (),
        keys=stage.sweep_keys(log.heard),
    )


def tally(trials: Sequence[Trial[Stage]]) -> dict[str, Any]:
    """The mean time is over the complete runs, and None if there is none."""
    verdicts = [trial.verdict for trial in trials]
    times_s = [v.time_s for v in verdicts if v.outcome == Outcome.COMPLETE.value]
    return {
        "runs": len(verdicts),
        "clean": sum(verdict.clean for verdict in verdicts),
        "complete": len(times_s),
        "mean_time_s": round(fmean(times_s), 2) if times_s else None,
        "wrong_reports": sum(verdict.wrong for verdict in verdicts),
        "off_path": sum(trial.off_path for trial in trials),
        "cards": sum(verdict.cards for verdict in verdicts),
        "cards_read": sum(verdict.cards_read for verdict in verdicts),
        "disqualified": sum(bool(verdict.disqualifications) for verdict in verdicts),
    }


@contextmanager
def local_workers(jobs: int) -> Iterator[Executor]:
    # macOS has fork, but its system libraries may crash in the child.
    forks = hasattr(os, "fork") and sys.platform != "darwin"
    context = multiprocessing.get_context("fork" if forks else "spawn")
    jobs = min(jobs, _MOST_ON_WINDOWS) if sys.platform == "win32" else jobs
    pool = ProcessPoolExecutor(jobs, context, _leave_signals_to_parent)
    # A worker must not collect our garbage: a library's destructor may need a thread that it lacks.
    gc.freeze()
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def dask_workers(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install '.[cluster]'") from error
    with naming(f"--scheduler {scheduler}: cannot connect", OSError, ValueError):
        client = Client(scheduler, timeout=_CONNECT_S)
    with client:
        try:
            client.wait_for_workers(1, _CONNECT_S)
        except TimeoutError as error:
            raise InputError(f"--scheduler {scheduler}: the cluster has no worker") from error
        yield client.get_executor(pure=False)
