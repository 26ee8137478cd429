"""Finds the topic of a recording that a user names."""

from typing import Any

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import Recording
from paddock_core.errors import InputError
from paddock_missions.spec import load_spec
from paddock_ros import topics
from paddock_ros.channels import Topic


def find_topic(recording: Recording, name: str) -> Topic[Any]:
    """One of Paddock's table, or one of the recorded mission's own."""
    known = {topic.name: topic for topic in topics.TOPICS}
    states = iter(BagReader(recording.files, [topics.MISSION_STATE]))
    if name not in known and (state := next(states, None)):
        known |= {topic.name: topic for topic in load_spec(state.value.mission).own_topics}
    if name not in known:
        raise InputError(f"there is no topic {name!r}; these are known: {', '.join(sorted(known))}")
    return known[name]
