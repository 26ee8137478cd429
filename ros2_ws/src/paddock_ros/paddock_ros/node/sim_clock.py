"""Lockstep on /clock. A simulator that waits for each node gives the same run on a slow machine."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from paddock_ros import clock, standard
from paddock_ros.channels import Delivery, Topic
from paddock_ros.node.host import publisher, subscribe

FOLLOWED = Topic("/clock/followed", standard.TEXT, Delivery.EVENT, "A process id, and its time.")
# ROS sends /clock unreliably.
_AGAIN_S = 0.2


class ClockFollower:
    """For a node with `use_sim_time`, whose timers rclpy already runs by /clock."""

    def __init__(self, node: Node) -> None:
        self._clock, self._publish = node.get_clock(), publisher(node, FOLLOWED)
        self._done_ns = 0
        clock.follow(lambda: self.time_ns / 1e9)

    @property
    def time_ns(self) -> int:
        return int(self._clock.now().nanoseconds)

    def confirm(self, spin: Callable[[float], None]) -> None:
        """If the time has moved, run the timers that it made due, and then say so."""
        if (time_ns := self.time_ns) != self._done_ns:
            self._done_ns = time_ns
            spin(0.0)
            self._publish(f"{os.getpid()} {time_ns}")


class ClockLeader:
    """A node counts from its first answer until its process ends, so all are on this machine."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Clock, "/clock", 1)
        self._news = threading.Condition()
        self._followed_ns: dict[int, int] = {}
        self._time_ns = 0
        subscribe(node, FOLLOWED, self._on_answer)
        clock.follow(lambda: self._time_ns / 1e9)

    def announce(self, time_s: float) -> None:
        self._time_ns = round(time_s * 1e9)
        message = Clock()
        message.clock.sec, message.clock.nanosec = divmod(self._time_ns, 10**9)
        self._publisher.publish(message)

    def wait(self, stop: threading.Event) -> None:
        """Until every node has done its work for the time announced."""
        with self._news:
            while not (self._news.wait_for(self._all_there, _AGAIN_S) or stop.is_set()):
                self._followed_ns = {p: ns for p, ns in self._followed_ns.items() if _lives(p)}
                self.announce(self._time_ns / 1e9)

    def _all_there(self) -> bool:
        return min(self._followed_ns.values(), default=self._time_ns) >= self._time_ns

    def _on_answer(self, text: str) -> None:
        process, time_ns = map(int, text.split())
        with self._news:
            self._followed_ns[process] = time_ns
            if self._all_there():
                self._news.notify()


def _lives(process: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
