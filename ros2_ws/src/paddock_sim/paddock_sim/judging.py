"""From what a backend saw of a run, and what the tablet heard, to the mission's verdict."""

import logging
from dataclasses import dataclass, field, replace
from operator import methodcaller
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from paddock_bags.figures.plot import draw_run
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_bags.run_folder import PATH_PLOT
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_missions.photo_files import saved_photos
from paddock_missions.score import Evidence, Score, Verdict
from paddock_missions.spec import load_spec, resolve
from paddock_missions.stage import Stage
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.touches import describe, name_touches
from paddock_sim.truth import read_contacts, read_track

_ALWAYS_WATCHED: tuple[Topic[Any], ...] = topics.RESULT, topics.MOTION_RESULT
_plain_numbers = methodcaller("tolist")  # of numpy's
_log = logging.getLogger(__name__)


@dataclass(kw_only=True, slots=True)
class RunLog:
    """`touched_at` are places in the true `track`, or None where the world left no record."""

    heard: dict[Topic[Any], list[Any]]
    track: list[Pose] = field(default_factory=list)
    touched_at: list[int] | None = None
    photographed: set[int] = field(default_factory=set)
    folder: Path | None = None


def unheard(stage: Stage) -> dict[Topic[Any], list[Any]]:
    """An empty list for each topic that a verdict or a sweep needs."""
    return {topic: [] for topic in (*_ALWAYS_WATCHED, *stage.watched)}


def read_log(stage: Stage, folder: Path) -> RunLog:
    heard = unheard(stage)
    try:
        for message in BagReader(locate(folder).files, heard):
            heard[message.topic].append(message.value)
    except (InputError, OSError) as error:
        _log.error("The recording is not read: %s", error)
    return RunLog(
        heard=heard,
        track=read_track(folder),
        touched_at=read_contacts(folder),
        photographed=set(saved_photos(folder)),
        folder=folder,
    )


def judge(stage: Stage, log: RunLog, tablet: ScriptedTablet) -> Verdict:
    """Also leaves the picture of the path in a recorded run."""
    if log.folder:
        _draw(log.folder)
    outcome, reason = _ending(log, tablet)
    touches = None
    if log.touched_at is not None:
        touches = name_touches(log.track, log.touched_at, stage.blocks, stage.settings.vehicle)
    run = Evidence(
        outcome=outcome,
        reason=reason,
        time_s=tablet.time_s,
        track=log.track,
        touches=touches,
        reports=tablet.reports,
        last_report_s=tablet.last_report_s,
        photographed=log.photographed,
        photos=saved_photos(log.folder) if log.folder else {},
        heard=log.heard,
        run_dir=str(log.folder) if log.folder else None,
    )
    return verdict_on(stage, run)


def verdict_on(stage: Stage, run: Evidence) -> Verdict:
    score = _score(stage, run)
    spoilt = [] if run.outcome is Outcome.COMPLETE else [f"it ended as {run.outcome.value}"]
    spoilt += ["its contacts are unknown"] if run.touches is None else describe(run.touches)
    return Verdict(
        **vars(replace(score, blemishes=[*spoilt, *score.blemishes])),
        outcome=run.outcome.value,
        reason=run.reason,
        time_s=round(run.time_s, 2),
        contacts=None if run.touches is None else len(run.touches),
        touched=[touch.solid for touch in run.touches or ()],
        run_dir=run.run_dir,
    )


def _score(stage: Stage, run: Evidence) -> Score:
    """A scorer's fault spoils its own run, and not the rest of a sweep."""
    scorer = resolve(load_spec(stage.settings.sim.task).scorer)
    try:
        score: Score = scorer(stage, run)
        return replace(score, details=to_builtins(dict(score.details), enc_hook=_plain_numbers))
    except Exception as error:
        _log.exception("The run is not scored:")
        return Score(blemishes=[f"its scorer failed: {error!r}"])


def _ending(log: RunLog, tablet: ScriptedTablet) -> tuple[Outcome, str]:
    if tablet.done and (results := log.heard[topics.RESULT]):
        return results[0].outcome, results[0].reason
    # A full disk ends the recording, and not the run.
    if tablet.completed and log.folder:
        return Outcome.COMPLETE, "as the tablet heard; the recording stopped before the end"
    return Outcome.FAILED, tablet.complaint or "the recording holds no result"


def _draw(folder: Path) -> None:
    try:
        draw_run(folder)
    except Exception as error:
        (folder / PATH_PLOT).unlink(missing_ok=True)
        # Any other is a fault in the mission's figure or explanation.
        foreseen = isinstance(error, InputError | OSError)
        _log.error("The path is not drawn: %s", error, exc_info=not foreseen)
