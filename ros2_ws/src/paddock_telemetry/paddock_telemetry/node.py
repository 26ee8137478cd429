"""The Foxglove server as a ROS node."""

import logging
import os
from functools import partial
from typing import Any

import cv2

from paddock_core.signals import Level
from paddock_ros.channels import Channel
from paddock_ros.clock import now_s
from paddock_ros.node.host import log, publisher
from paddock_ros.node.inbox import Inbox
from paddock_ros.node.main import Process, run
from paddock_telemetry.access import Access, access_with_key, url
from paddock_telemetry.commands import ALLOWED
from paddock_telemetry.server import Server

_TICK_S = 0.1


def start(process: Process) -> None:
    node = process.node
    cv2.setNumThreads(0)
    # The SDK logs each stray connection as an error, which would read as a fault of the run.
    logging.getLogger("foxglove").setLevel(logging.CRITICAL)
    send: dict[Channel[Any], Any] = {topic: publisher(node, topic) for topic in ALLOWED}
    server = Server(process.settings, lambda said: send[said.channel](said.value), now_s)
    if not _open(process, server):
        return
    inbox = Inbox(node, server.relay.hear)

    def tick() -> None:
        server.tick(inbox.empty())
        inbox.keep_to(server.relay.wanted)

    tick()
    node.create_timer(_TICK_S, tick)


def _open(process: Process, server: Server) -> bool:
    own = process.settings.foxglove
    try:
        port = server.open(f"Paddock, ROS domain {os.environ.get('ROS_DOMAIN_ID', '0')}")
    except OSError as error:
        log(process.node, Level.WARN.value, f"No live view, but the run goes on: {error}")
        return False
    process.cleanup.callback(server.close)
    text = f"Foxglove can connect to {url(own, port)}, and may {Access.WATCH.value}"
    if access_with_key(own) is Access.CONTROL:
        # The key itself stays out of the log, which is recorded and shown to every viewer.
        text += "; `paddock foxglove` gives the address that may also drive"
    if port == own.port:
        log(process.node, Level.INFO.value, text)
    else:
        log(process.node, Level.WARN.value, f"Port {own.port} is busy. {text}")
    return True


main = partial(run, "foxglove", start)
