"""The recorder as a ROS node."""

import os
from functools import partial

from paddock_bags.record.recorder import Recorder, recorded_topics
from paddock_missions.spec import load_spec
from paddock_ros import topics
from paddock_ros.clock import now_s
from paddock_ros.node.diagnostics import publish_diagnostics
from paddock_ros.node.host import publisher
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.main import Process, run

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
    own = load_spec(arguments["mission"]).own_topics if "mission" in arguments else ()
    announce = publisher(node, topics.RUN_FOLDER)
    recorder = Recorder(settings, announce, arguments, capped=True, own_topics=own)

    publish_diagnostics(process)
    started_s = now_s()
    inbox = Inbox(node, recorder.record)
    for topic in recorded_topics(settings, own):
        inbox.add(topic)
    recorder.start(started_s)
    process.cleanup.callback(lambda: recorder.close(now_s(), "interrupted"))
    process.cleanup.callback(inbox.empty)
    node.create_timer(_TICK_S, lambda: recorder.tick(inbox.empty()))


main = partial(run, "recorder", start)
