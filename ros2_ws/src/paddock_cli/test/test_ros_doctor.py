"""The doctor's trial of the installed rclpy."""

import sys

import pytest

from paddock_cli.doctor import ros
from paddock_cli.doctor.finding import Verdict

# An rclpy on which a coroutine cannot wait, as the released executor met it in 7.1.9.
BROKEN = """
import runpy, rclpy.task

def refuse(future):
    raise RuntimeError("Future awaited a second time before it was done")

rclpy.task.Future.__await__ = refuse
runpy.run_module("paddock_ros.node.self_test", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def own_domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "53")


def test_a_topic_a_service_and_an_action_work_on_the_installed_rclpy():
    [finding] = ros.check_rclpy()
    assert finding.verdict is Verdict.OK, finding.text


def test_an_rclpy_that_the_nodes_cannot_use_fails_with_its_error(monkeypatch):
    monkeypatch.setattr(ros, "_SELF_TEST", (sys.executable, "-c", BROKEN))
    [finding] = ros.check_rclpy()
    assert finding.verdict is Verdict.FAIL
    assert "a service and an action failed: RuntimeError: Future awaited" in finding.text


def test_a_trial_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(ros, "_SELF_TEST", ("sleep", "1000"))
    monkeypatch.setattr(ros, "_PATIENCE_S", 0.05)
    [finding] = ros.check_rclpy()
    assert (finding.verdict, finding.text[-19:]) == (Verdict.FAIL, "no answer in 0.05 s")
