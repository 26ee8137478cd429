"""The `metadata.yaml` of a rosbag2 folder, in Jazzy's version 9."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from textwrap import indent
from typing import Any

import yaml

from paddock_bags.read.decoding import store_of
from paddock_bags.read.storage import Stream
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
    return yaml.safe_dump([profile], sort_keys=False)


def dump_metadata(files: Sequence[FileSpan], counts: Mapping[Topic[Any], int]) -> str:
    # It is written at every flush. A template takes microseconds, and the YAML library 100 ms.
    topics = "".join(f"{_entry(topic)}      message_count: {n}\n" for topic, n in counts.items())
    paths = "".join(f"    - {file.name}\n" for file in files)
    spans = "".join(f"    - path: {file.name}\n{_extent([file], 6)}" for file in files)
    return (
        "rosbag2_bagfile_information:\n"
        "  version: 9\n"
        "  storage_identifier: mcap\n"
        f"{_extent(files, 2)}"
        f"  topics_with_message_count:\n{topics}"
        '  compression_format: ""\n'
        '  compression_mode: ""\n'
        f"  relative_file_paths:\n{paths}"
        f"  files:\n{spans}"
        "  custom_data: ~\n"
        "  ros_distro: jazzy\n"
    )


def describe_streams(
    files: Sequence[FileSpan], streams: Iterable[tuple[Stream, int]], before: Mapping[str, Any]
) -> str:
    """For any recorder's files, from what they hold. `before` is what the old metadata said."""
    entries: dict[tuple[str, str], dict[str, Any]] = {}
    for stream, messages in streams:
        kind = stream.definition.name if stream.definition else ""
        if (stream.topic, kind) not in entries:
            entries[stream.topic, kind] = {"topic_metadata": _topic(stream), "message_count": 0}
        entries[stream.topic, kind]["message_count"] += messages
    information = {
        "version": 9,
        "storage_identifier": "mcap",
        **yaml.safe_load(_extent([file for file in files if file.messages] or files, 0)),
        "topics_with_message_count": list(entries.values()),
        "compression_format": before.get("compression_format", ""),
        "compression_mode": before.get("compression_mode", ""),
        "relative_file_paths": [file.name for file in files],
        "files": [{"path": file.name, **yaml.safe_load(_extent([file], 0))} for file in files],
        "custom_data": before.get("custom_data"),
        "ros_distro": before.get("ros_distro", "jazzy"),
    }
    return yaml.dump(
        {"rosbag2_bagfile_information": information}, None, yaml.CSafeDumper, sort_keys=False
    )


def _topic(stream: Stream) -> dict[str, Any]:
    profiles, type_hash = [], ""
    # rosbag2 does without either, so what cannot be made out is left empty.
    with suppress(Exception):
        profiles = list(yaml.load(stream.metadata["offered_qos_profiles"], yaml.CSafeLoader))
    if definition := stream.definition:
        with suppress(Exception):
            type_hash = store_of(definition).hash_rihs01(definition.name)
    return {
        "name": stream.topic,
        "type": definition.name if definition else "",
        "serialization_format": stream.encoding,
        "offered_qos_profiles": profiles,
        "type_description_hash": type_hash,
    }


def _extent(files: Sequence[FileSpan], depth: int) -> str:
    return indent(
        f"starting_time:\n  nanoseconds_since_epoch: {files[0].start_ns}\n"
        f"duration:\n  nanoseconds: {max(0, files[-1].end_ns - files[0].start_ns)}\n"
        f"message_count: {sum(file.messages for file in files)}\n",
        " " * depth,
    )


@cache
def _entry(topic: Topic[Any]) -> str:
    return (
        "    - topic_metadata:\n"
        f"        name: {topic.name}\n"
        f"        type: {topic.codec.type_name}\n"
        "        serialization_format: cdr\n"
        f"        offered_qos_profiles:\n{indent(qos_profiles(topic.delivery), ' ' * 10)}"
        f"        type_description_hash: {cdr.type_hash(topic.codec.type_name)}\n"
    )
