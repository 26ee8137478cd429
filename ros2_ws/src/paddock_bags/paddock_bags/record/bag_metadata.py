"""The `metadata.yaml` of a rosbag2 folder, in Jazzy's version 9."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from textwrap import indent
from typing import Any

import yaml

from paddock_bags.read.storage import Stream, store_of
from paddock_ros import cdr
from paddock_ros.channels import Delivery, Topic

_FOREVER = {"sec": 9223372036, "nsec": 854775807}


@dataclass(slots=True)
class FileSpan:
    """What one MCAP file holds so far."""

    name: str
    start_ns: int
    end_ns: int
    messages: int = 0


@cache
def qos_profiles(delivery: Delivery) -> str:
    profile = {
        "history": "keep_last",
        "depth": delivery.depth,
        "reliability": "reliable" if delivery.reliable else "best_effort",
        "durability": "transient_local" if delivery.latched else "volatile",
        "deadline": dict(_FOREVER),
        "lifespan": dict(_FOREVER),
        "liveliness": "automatic",
        "liveliness_lease_duration": dict(_FOREVER),
        "avoid_ros_namespace_conventions": False,
    }
    return _dump([profile])


def dump_metadata(
    files: Sequence[FileSpan], counts: Mapping[str, int], before: Mapping[str, Any] = {}
) -> str:
    """`counts` has the messages by topic entry. `before` is what the old metadata said."""
    information = {
        "version": 9,
        "storage_identifier": "mcap",
        **_extent([file for file in files if file.messages] or files),
        "compression_format": before.get("compression_format", ""),
        "compression_mode": before.get("compression_mode", ""),
        "relative_file_paths": [file.name for file in files],
        "files": [{"path": file.name, **_extent([file])} for file in files],
        "custom_data": before.get("custom_data"),
        "ros_distro": before.get("ros_distro", "jazzy"),
    }
    # It is written at every flush, and the YAML library would take 100 ms for the entries.
    entries = "".join(f"\n{entry}    message_count: {n}" for entry, n in counts.items())
    head = _dump({"rosbag2_bagfile_information": information})
    return f"{head}  topics_with_message_count:{entries or ' []'}\n"


@cache
def topic_entry(topic: Topic[Any]) -> str:
    kind = topic.codec.type_name
    return _entry(topic.name, kind, "cdr", qos_profiles(topic.delivery), cdr.type_hash(kind))


def count_streams(streams: Iterable[tuple[Stream, int]]) -> Counter[str]:
    """The messages of any recorder's streams, with one entry for each topic and type."""
    entries: dict[tuple[str, str], str] = {}
    counts: Counter[str] = Counter()
    for stream, messages in streams:
        key = stream.topic, stream.definition.name if stream.definition else ""
        if key not in entries:
            profiles, type_hash = stream.metadata.get("offered_qos_profiles", ""), ""
            # rosbag2 does without a hash or profiles, so what cannot be made out is left empty.
            if stream.definition:
                with suppress(Exception):
                    type_hash = store_of(stream.definition).hash_rihs01(key[1])
            entries[key] = _entry(*key, stream.encoding, profiles, type_hash)
        counts[entries[key]] += messages
    return counts


def _entry(name: str, kind: str, encoding: str, profiles: str, type_hash: str) -> str:
    offered = []
    with suppress(Exception):
        offered = list(yaml.load(profiles, yaml.CSafeLoader))
    topic = {
        "name": name,
        "type": kind,
        "serialization_format": encoding,
        "offered_qos_profiles": offered,
        "type_description_hash": type_hash,
    }
    return indent(_dump([{"topic_metadata": topic}]), "  ")


def _extent(files: Sequence[FileSpan]) -> dict[str, object]:
    return {
        "starting_time": {"nanoseconds_since_epoch": files[0].start_ns},
        "duration": {"nanoseconds": max(0, files[-1].end_ns - files[0].start_ns)},
        "message_count": sum(file.messages for file in files),
    }


def _dump(document: object) -> str:
    return yaml.dump(document, None, yaml.CSafeDumper, sort_keys=False)
