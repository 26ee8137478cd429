"""A node that tries a topic, a service and an action on the installed rclpy, as the car uses them.

Run it as `python -m paddock_ros.node.self_test`. It prints the name of each kind that works, and
ends when all do. Its namespace is its own, so no node of a running car hears it.
"""

import os
from collections.abc import Callable

from paddock_core import motion
from paddock_core.geometry import Pose
from paddock_core.path import DrivePath
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.node.host import Host, publisher, subscribe
from paddock_ros.node.main import Process, run

_PERIOD_S = 0.05
_TOPIC, _SERVICE, _ACTION = topics.TABLET_RX, topics.EXECUTE_MOVES, topics.FOLLOW_PATH
_MOVED, _CANCELLED = (
    motion.MovesResult(True, "done"),
    motion.MotionResult(motion.MotionStatus.CANCELLED),
)


class _Server(Component):
    """Like the controller, it answers some spins after it is asked."""

    def __init__(self) -> None:
        super().__init__("server", _PERIOD_S, (_SERVICE.reply, _ACTION.reply, _ACTION.feedback))
        self._requests: list[str] = []
        self._goals: list[str] = []
        self.listen(_SERVICE.request, lambda call: self._requests.append(call.id))
        self.listen(_ACTION.request, lambda call: self._goals.append(call.id))
        self.listen(_ACTION.cancel, self._on_cancel)

    def on_tick(self) -> None:
        while self._requests:
            self.emit(_SERVICE.reply, Call(self._requests.pop(), _MOVED))
        for goal in self._goals:
            self.emit(
                _ACTION.feedback, Call(goal, motion.PathFeedback(motion.MotionProgress(1.0, 0.0)))
            )

    def _on_cancel(self, call: Call[None]) -> None:
        if call.id in self._goals:
            self._goals.remove(call.id)
            self.emit(_ACTION.reply, Call(call.id, _CANCELLED))


class _Client(Component):
    def __init__(self, report: Callable[[str, bool], None]) -> None:
        super().__init__("client", 1.0, (_SERVICE.request, _ACTION.request, _ACTION.cancel))
        self.listen(_SERVICE.reply, lambda call: report("service", call.value == _MOVED))
        self.listen(_ACTION.feedback, lambda call: self.emit(_ACTION.cancel, Call(call.id, None)))
        self.listen(_ACTION.reply, lambda call: report("action", call.value == _CANCELLED))

    def on_tick(self) -> None:
        self.call(_SERVICE, motion.Moves(()))
        self.call(_ACTION, motion.PathGoal(DrivePath(Pose())))


def start(process: Process) -> None:
    node, untried = process.node, {"topic", "service", "action"}

    def report(kind: str, works: bool) -> None:
        if kind in untried:
            untried.remove(kind)
            if works:
                print(kind, flush=True)
        if not untried:
            process.stop.set()

    for component in (_Server(), _Client(report)):
        Host(node, component)
    subscribe(node, _TOPIC, lambda text: report("topic", text == "hello"))
    say = publisher(node, _TOPIC)
    node.create_timer(_PERIOD_S, lambda: say("hello"))


if __name__ == "__main__":
    run("self_test", start, namespace=f"self_test_{os.getpid()}")
