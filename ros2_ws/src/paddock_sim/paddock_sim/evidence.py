"""What a backend knows of a simulated run, beside what the tablet heard."""

import json
import logging
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.timeline import Selection
from paddock_bags.figures.plot import draw_analysis
from paddock_bags.read.locate import locate
from paddock_bags.store.run_folder import PATH_PLOT, ROBOT_YAML
from paddock_core.arena.mission import Outcome, RunResult
from paddock_core.arena.start import outside_m
from paddock_core.arena.task2 import Bounds, Measured
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_core.settings.vehicle import Vehicle
from paddock_missions.photo_files import saved_photos
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.score import Performance
from paddock_sim.touches import name_touches
from paddock_sim.truth import read_contacts, read_track

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Evidence:
    """`touched_at` are places in the true `track`, or None where the world left no record.

    `photos` are files. A photograph that a full disk lost still went to the tablet, so it is among
    the `photographed`.
    """

    result: RunResult | None = None
    track: Sequence[Pose] = ()
    touched_at: Sequence[int] | None = None
    photographed: frozenset[int] = frozenset()
    measured: Measured = field(default_factory=Measured)
    run_dir: str | None = None
    photos: dict[int, str] = field(default_factory=dict)

    @property
    def contacts(self) -> int | None:
        return None if self.touched_at is None else len(self.touched_at)


def read_evidence(folder: Path, witnessed: Evidence | None = None) -> Evidence:
    """Also leaves the picture of the path in the run.

    What the `fast` backend has `witnessed` is whole, even where a full disk cut the files short.
    """
    if witnessed and witnessed.run_dir is None:
        return witnessed
    photos = saved_photos(folder)
    evidence = witnessed or Evidence(
        None, read_track(folder), read_contacts(folder), frozenset(photos), run_dir=str(folder)
    )
    try:
        analysis = Analysis(locate(folder), Selection())
        if not witnessed:
            result, measured = analysis.progress.result, analysis.sprint.measured
            evidence = replace(evidence, result=result, measured=measured)
        draw_analysis(folder / PATH_PLOT, analysis)
    except (InputError, OSError) as error:
        (folder / PATH_PLOT).unlink(missing_ok=True)
        _log.error("The path is not drawn: %s", error)
    return replace(evidence, photos=photos)


def leave_input(evidence: Evidence, task: str, name: str, document: object) -> str | None:
    """Put the arena or the course in the run, and return the command that repeats it."""
    if evidence.run_dir is None:
        return None
    file, config = Path(evidence.run_dir, name), Path(evidence.run_dir, ROBOT_YAML)
    try:
        file.write_text(json.dumps(document) + "\n")
    except OSError as error:
        _log.error("%s is not written: %s", file, error.strerror)
        return None
    return shlex.join(["paddock", "sim", task, str(file), "--config", str(config)])


def ending(evidence: Evidence, tablet: ScriptedTablet) -> tuple[Outcome, str]:
    if tablet.done and evidence.result:
        return evidence.result.outcome, evidence.result.reason
    # A full disk ends the recording, and not the run.
    if tablet.completed and evidence.run_dir:
        return Outcome.COMPLETE, "as the tablet heard; the recording stopped before the end"
    return Outcome.FAILED, tablet.complaint or "the recording holds no result"


def performance(
    evidence: Evidence,
    tablet: ScriptedTablet,
    vehicle: Vehicle,
    zone: Bounds,
    solids: Mapping[str, Bounds],
) -> Performance:
    track, moments = evidence.track, evidence.touched_at
    return Performance(
        outcome=ending(evidence, tablet)[0],
        time_s=tablet.time_s,
        reports=tablet.reports,
        photographed=evidence.photographed,
        touches=None if moments is None else name_touches(track, moments, solids, vehicle),
        outside_m=outside_m(track[0], vehicle, zone) if track else 0.0,
    )
