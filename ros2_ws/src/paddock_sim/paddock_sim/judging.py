"""From what a backend saw of a run, and what the tablet heard, to the mission's verdict."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from shapely import Polygon

from paddock_bags.figures.plot import draw_run
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_bags.run_folder import PATH_PLOT
from paddock_core.blocks import Block
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome
from paddock_core.settings.vehicle import Vehicle
from paddock_missions.photo_files import saved_photos
from paddock_missions.score import Evidence, Score, Touch, Verdict
from paddock_missions.spec import load_spec, resolve
from paddock_missions.stage import Stage
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.truth import read_truth

_ALWAYS_WATCHED: tuple[Topic[Any], ...] = topics.RESULT, topics.MOTION_RESULT
_plain_numbers = methodcaller("tolist")  # of numpy's
_log = logging.getLogger(__name__)
_CLEAR_M = 0.005
# A block counts as pushed if the body goes this far into it, or moves this far while touching it.
_SUNK_M, _SCRAPED_M = 0.01, 0.05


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
    log = RunLog(heard=unheard(stage), photographed=set(saved_photos(folder)), folder=folder)
    log.track, log.touched_at = read_truth(folder)
    try:
        for message in BagReader(locate(folder).files, log.heard):
            log.heard[message.topic].append(message.value)
    except (InputError, OSError) as error:
        _log.error("The recording is not read: %s", error)
    return log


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
    spoilt += ["its contacts are unknown"] if run.touches is None else describe_touches(run.touches)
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


def name_touches(
    track: Sequence[Pose], moments: Iterable[int], blocks: Sequence[Block], vehicle: Vehicle
) -> list[Touch]:
    """`moments` are the places in the track at which the world counted a touch."""
    shapes = {b.name or f"block {number}": Polygon(b.corners) for number, b in enumerate(blocks, 1)}
    until: dict[str, int] = {}
    touches = []
    for first in moments:
        body = Polygon(vehicle.corners(track[first]))
        # A touch that is still going on is not this new one.
        name = min(
            shapes, key=lambda n: body.distance(shapes[n]) + _CLEAR_M * (until.get(n, 0) > first)
        )
        last, pushed = first, False
        while last < len(track):
            body = Polygon(vehicle.corners(track[last]))
            if body.distance(shapes[name]) >= _CLEAR_M:
                break
            pushed |= body.buffer(-_SUNK_M).intersects(shapes[name])
            pushed |= track[first].distance_to(track[last]) > _SCRAPED_M
            last += 1
        until[name] = last
        touches.append(Touch(name, pushed))
    return touches


def describe_touches(touches: Iterable[Touch]) -> list[str]:
    counts = Counter(touch.solid for touch in touches)
    return [f"the car touched {solid} {count}×" for solid, count in counts.items()]
