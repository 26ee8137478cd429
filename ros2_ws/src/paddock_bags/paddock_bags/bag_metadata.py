"""The `metadata.yaml` of a rosbag2 folder, in Jazzy's version 9."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import indent
from typing import Any

import yaml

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
