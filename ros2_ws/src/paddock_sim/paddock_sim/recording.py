"""Puts the production recorder on an in-process bus."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from paddock_bags.record.recorder import Recorder, recorded_topics
from paddock_core.settings import Settings
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Topic
from paddock_ros.derived import derive_on


def record_bus(
    bus: Bus,
    settings: Settings,
    own_topics: Collection[Topic[Any]] = (),
    wanted: Callable[[], bool] = lambda: True,
) -> Recorder:
    """It has started, and hears the bus while it is `wanted`. The caller ticks and closes it."""
    recorder = Recorder(settings, partial(bus.publish, topics.RUN_FOLDER), own_topics=own_topics)

    def record(topic: Topic[Any], value: object) -> None:
        if wanted():
            recorder.record(topic, topic.codec.encode(value), bus.now_s)

    for topic in recorded_topics(settings, own_topics):
        bus.subscribe(topic, partial(record, topic))
    derive_on(bus, settings)
    recorder.start(bus.now_s)
    return recorder
