"""Tries a topic, a service and an action on the installed rclpy, in a node of its own."""

import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec

from paddock_cli.doctor.finding import Finding, fail, ok, skipped

_KINDS = {"topic": "a topic", "service": "a service", "action": "an action"}
# A Pi's first import of ROS compiles all its modules.
_PATIENCE_S = 60.0
_SELF_TEST = sys.executable, "-m", "paddock_ros.node.self_test"


def check_rclpy() -> Iterator[Finding]:
    if not (find_spec("rclpy") and find_spec("paddock_interfaces")):
        yield from skipped(("rclpy",), "ROS or Paddock's workspace is missing")
        return
    with subprocess.Popen(
        _SELF_TEST, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as node:
        try:
            said, log = node.communicate(timeout=_PATIENCE_S)
        except subprocess.TimeoutExpired:
            node.kill()
            said, log = node.communicate()
            log += f"\nno answer in {_PATIENCE_S:g} s"
    rclpy = f"rclpy {metadata.version('rclpy')}"
    failed = [name for kind, name in _KINDS.items() if kind not in said.split()]
    if failed or node.returncode:
        last_words = (log.strip().splitlines() or ["the answer was wrong"])[-1]
        advice = (
            "Install Paddock again. `python -m paddock_ros.node.self_test` shows the whole error."
        )
        what = " and ".join(failed) or "ending a node"
        yield fail("rclpy", f"on {rclpy}, {what} failed: {last_words}", advice)
    else:
        yield ok("rclpy", f"a topic, a service and an action work on {rclpy}")
