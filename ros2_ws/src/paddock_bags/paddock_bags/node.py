"""The recorder as a ROS node."""

import os
from functools import partial
from typing import Any

from paddock_bags.recorder import Recorder, recorded_topics
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_ros.host import now_s, publisher, subscribe_raw
from paddock_ros.main import Process, run

# A node cannot ask for its launch's arguments, so each launch file puts them in the environment.
_ARGUMENT = "PADDOCK_ARG_"
_TICK_S = 0.1


def start(process: Process) -> None:
    node, settings = process.node, process.settings
    arguments = {
        name.removeprefix(_ARGUMENT): value
        for name, value in sorted(os.environ.items())
        if name.startswith(_ARGUMENT)
    }
    recorder = Recorder(settings, publisher(node, topics.RUN_FOLDER), arguments)

    def record(topic: Topic[Any], data: bytes) -> None:
        recorder.record(topic, data, now_s())

    for topic in recorded_topics(settings):
        subscribe_raw(node, topic, partial(record, topic))
    recorder.start(now_s())
    process.cleanup.callback(lambda: recorder.close(now_s(), "interrupted"))
    node.create_timer(_TICK_S, lambda: recorder.tick(now_s()))


def main() -> None:
    run("recorder", start)
