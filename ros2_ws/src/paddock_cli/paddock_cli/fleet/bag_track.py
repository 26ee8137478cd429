"""Reads the satellite fixes of a run, or of anybody's bag, as a track."""

import math
from pathlib import Path

from paddock_bags.read.bag_files import files_of
from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.catalogue import parts_with
from paddock_bags.read.foreign_bags import describe
from paddock_bags.read.locate import locate
from paddock_core.errors import InputError
from paddock_maps.track import TrackSet
from paddock_ros.channels import Topic
from paddock_ros.topics import FIX

_TOPICS_NAMED = 10


def read_bag_track(path: Path, topic: str | None) -> TrackSet:
    """From `topic`, else Paddock's own, else the only one of its type.

    A bag is streamed, so only the limit on points holds for it.
    """
    files, notes = _files(path)
    chosen = f"/{topic.removeprefix('/')}" if topic else FIX.name
    track_set, reader = _fixes(files, chosen)
    topics = sorted(
        name
        for name, kind in reader.types.items()
        if kind == FIX.codec.type_name and reader.counts[name]
    )
    if chosen not in topics and topics:
        if topic or len(topics) > 1:
            raise InputError(f"its fixes are on {_listed(topics)}; choose one with --topic")
        track_set, reader = _fixes(files, chosen := topics[0])
        track_set.notes.append(f"Took {chosen!r}, the bag's only NavSatFix topic.")
    if not track_set.tracks[0].lats:
        where = f"on {chosen!r}" if topics else "and no NavSatFix topic"
        raise track_set.refusal(
            "; ".join([f"this run has no satellite fix {where}", *reader.problems])
        )
    if others := [name for name in topics if name != chosen]:
        track_set.notes.append(
            f"Took {chosen!r}, and not {_listed(others)}; --topic chooses another."
        )
    track_set.notes += [f"{note}." for note in (*notes, *reader.problems)]
    return track_set


def _files(path: Path) -> tuple[tuple[Path, ...], list[str]]:
    """From a folder of runs, every hour of the newest recording."""
    recording = locate(path)
    run, notes = recording.run, [recording.choice] if recording.chosen_from > 1 else []
    if run is None:
        return recording.files, [*notes, *describe(recording.path).problems]
    if len(parts := parts_with(run)) == 1:
        return recording.files, notes
    whole = f"one recording in {len(parts)} folders, {parts[0].name} to {parts[-1].name}"
    if not recording.chosen_from:
        return recording.files, [f"This is a part of {whole}; import their parent to take them all"]
    return tuple(file for part in parts for file in files_of(part)), [f"Took {whole}"]


def _fixes(files: tuple[Path, ...], topic: str) -> tuple[TrackSet, BagReader]:
    reader = BagReader(files, [Topic(topic, FIX.codec, FIX.delivery, FIX.meaning)])
    track_set = TrackSet()
    track = track_set.begin()
    for heard in reader:
        point = heard.value.point
        if point is not None and all(map(math.isfinite, point)):
            track_set.add(track, point[0], point[1], heard.t)
        else:
            track_set.add_unfixed(track)
    return track_set, reader


def _listed(topics: list[str]) -> str:
    return " and ".join(repr(name[:80]) for name in topics[:_TOPICS_NAMED])
