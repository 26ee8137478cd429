"""`bag export`: a run's layout, signals and frames, in a folder that held nothing before."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.frames import MAX_FRAMES, FrameIndex
from paddock_bags.explain.layout import arena_document, course_document
from paddock_bags.explain.report import report
from paddock_bags.explain.task1 import Task1Explanation
from paddock_bags.explain.task2 import Task2Explanation
from paddock_bags.export.data_set import FRAMES, MISSED, UNLABELLED, DataSets
from paddock_bags.export.signals import Tables
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import Recording
from paddock_bags.run_folder import photo_in
from paddock_core.arena.layout_file import start_keys
from paddock_core.arena.observation import MissedFrame
from paddock_core.arena.start import task1_start
from paddock_core.errors import InputError, os_errors_as
from paddock_core.settings import Settings
from paddock_missions.stage import Note
from paddock_ros import topics

SIGNALS = "signals"
_MOVED_START_M = 0.01
_Progress = Callable[[float], None]


def export(
    recording: Recording, folder: Path | None = None, on_progress: _Progress = lambda _: None
) -> dict[str, Any]:
    """What was written, as `bag export --json` prints it."""
    folder = folder or Path(f"{recording.name}-export")
    with os_errors_as(f"{folder}: cannot be written"), _new(folder) as draft:
        analysis = Analysis(recording, on_progress=on_progress)
        warnings = analysis.warnings
        layout = _write_layout(draft, analysis, warnings.append)
        own_topics = analysis.spec.own_topics if analysis.spec else ()
        with Tables(draft / SIGNALS, own_topics) as tables, Tables(draft) as index:
            frames = FrameIndex()
            data = DataSets(draft, recording.name, frames, index)
            problems = _read(analysis, tables, frames, data, on_progress)
            problems += _add_frames(analysis, frames, data, on_progress)
    warnings += [problem for problem in dict.fromkeys(problems) if problem not in warnings]
    if data.omitted:
        warnings.append(f"{data.omitted} frames are left out, past the first {MAX_FRAMES}")
    settings = analysis.notes.settings
    if data.pictures.total() and settings and settings.sim.geometric:
        warnings.append("with sim.geometric the frames are blank, so do not train on them")
    return {
        "run": str(recording.path),
        "folder": str(folder),
        "layout": layout and str(folder / layout),
        "signals": dict(sorted(tables.rows.items())),
        "pictures": dict(data.pictures),
        "labelled_by": "detector",
        "warnings": warnings,
    }


def describe(written: dict[str, Any]) -> Iterator[str]:
    folder, tables = Path(written["folder"]), written["signals"]
    if written["layout"]:
        yield f"{written['layout']}: the layout, for `paddock sim`"
    if tables:
        yield f"{folder / SIGNALS}: {len(tables)} tables, {sum(tables.values())} rows"
    for part, what in (
        (FRAMES, "with the detector's own labels, which nobody has checked"),
        (MISSED, "of missed cards; label those cards before you train"),
        (UNLABELLED, "of which the recording holds no detection"),
    ):
        if count := written["pictures"][part]:
            yield f"{folder / part}: {count} frame{'s' * (count > 1)} {what}"
    if not any(written["pictures"].values()):
        yield "The run holds no frame; `recorder.record_camera` keeps them all."


@contextmanager
def _new(folder: Path) -> Iterator[Path]:
    """Gives a draft, whose parts move into the folder once all are written."""
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} is in use, and nothing is overwritten; name a new folder with --out"
        )
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(mkdtemp(prefix=".draft-", dir=folder))
    try:
        yield draft
        for part in list(draft.iterdir()):
            part.rename(folder / part.name)
    finally:
        shutil.rmtree(draft)
        if not (existed or any(folder.iterdir())):
            folder.rmdir()


def _write_layout(folder: Path, analysis: Analysis, note: Note) -> str | None:
    match analysis.mission:
        case Task1Explanation() as run if run.arena.obstacles:
            name, document = "arena.json", arena_document(run)
            document |= _own_start(analysis.notes.settings or Settings(), note)
        case Task2Explanation() as run:
            name, document = "course.json", course_document(run, note)
        case _:
            note("the recording holds no arena and no Task 2 course")
            return None
    (folder / name).write_text(json.dumps(document, indent=2) + "\n", "utf-8")
    return name


def _own_start(settings: Settings, note: Note) -> dict[str, object]:
    start, usual = task1_start(settings), task1_start(Settings())
    if start.distance_to(usual) + abs(start.relative_to(usual).yaw) <= _MOVED_START_M:
        return {}
    if not (keys := start_keys(start, settings.vehicle)):
        note(
            "the car's start is not squarely on a cell, so an arena file cannot state it; "
            "give the run's robot.yaml with --config"
        )
    return keys


def _read(
    analysis: Analysis, tables: Tables, frames: FrameIndex, data: DataSets, on_progress: _Progress
) -> list[str]:
    """Write the tables and the missed cards' frames, and index the detections."""
    whole = report(analysis)
    for event in whole["timeline"]:
        tables.add_row("timeline", event, event.values())
    handlers = {topic: handler for topic, handler, _ in frames.handlers}
    confirmed = whole["summary"]["confirmed"]

    def on_missed(_: float, frame: MissedFrame) -> None:
        # Perception may hear of the run's end just before it hears of the last card.
        data.add(frame.jpeg, frame.stamp_s, frame.obstacle, frame.obstacle not in confirmed)

    handlers[topics.MISSED_FRAMES] = on_missed
    bag = BagReader(analysis.recording.files, {*tables.topics, *handlers}, on_progress)
    for t, topic, value, _ in bag:
        if topic in tables.topics:
            tables.add_message(t, topic, value)
        if topic in handlers:
            handlers[topic](t, value)
    return bag.problems


def _add_frames(
    analysis: Analysis, frames: FrameIndex, data: DataSets, on_progress: _Progress
) -> list[str]:
    """The confirmed cards' photographs, then any raw frames, whose detections came after them."""
    run, problems = analysis.recording.run, []
    for obstacle in sorted({*frames.photographed, *frames.confirmed_s}):
        asked = frames.photographed.get(obstacle)
        if photo := run and photo_in(run, f"obstacle-{obstacle}-raw.jpg"):
            data.add(photo.read_bytes(), asked.stamp_s if asked else None, obstacle)
        else:
            problems.append(f"photos/obstacle-{obstacle}-raw.jpg is missing")
    if not analysis.bag.counts[topics.IMAGE.name]:
        return problems
    # Only here: it loads OpenCV.
    from paddock_perception.photographs import jpeg

    bag = BagReader(analysis.recording.files, [topics.IMAGE], on_progress)
    for _, _, frame, _ in bag:
        if data.lacks(frame.stamp_s):
            data.add(b"" if data.full else jpeg(frame.image), frame.stamp_s)
    return problems + bag.problems
