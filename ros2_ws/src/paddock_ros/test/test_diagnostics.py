import math

import pytest

from paddock_core.geometry import Pose
from paddock_core.motion import PathGoal
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Condition, Health, KeyValue, SerialLink, Stop, Stops
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_ros.component import Component
from paddock_ros.derived import UNPUBLISHED, HealthMonitor, as_path, derive_on


@pytest.fixture
def bus():
    return Bus([HealthMonitor(Settings())])


def report(bus, after_s=1.0):
    reports = []
    bus.subscribe(topics.DIAGNOSTICS, reports.append)
    bus.advance(bus.now_s + after_s)
    codec = topics.DIAGNOSTICS.codec
    assert codec.decode(codec.encode(reports[-1])) == reports[-1]
    return {status.name.removeprefix("paddock: "): status for status in reports[-1].statuses}


def test_a_board_and_a_controller_that_never_spoke_are_stale(bus):
    conditions = {name: status.level for name, status in report(bus).items()}
    assert conditions == {"motor board": Condition.STALE, "controller": Condition.STALE}


def test_a_heartbeat_that_ends_turns_stale_and_does_not_stay_ok(bus):
    bus.publish(topics.SERIAL_LINK, SerialLink(True, "", 1, 0, 0))
    board = report(bus)["motor board"]
    assert (board.level, board.values[0]) == (Condition.OK, KeyValue("reboots", "1"))
    assert report(bus, 2.0)["motor board"].level is Condition.STALE


def test_a_latched_state_holds_until_its_node_has_gone(bus):
    bus.publish(topics.STOPS, Stops((Stop("tablet", "ESTOP"),)))
    report(bus)
    stop = report(bus, 60.0)["emergency stop"]
    assert (stop.level, stop.message) == (Condition.ERROR, "tablet: ESTOP")
    bus.publish(UNPUBLISHED, topics.STOPS)
    assert report(bus)["emergency stop"].level is Condition.STALE


def test_a_fault_between_two_reports_shows_once(bus):
    bus.publish(topics.CAMERA_HEALTH, Health(False, "frozen"))
    bus.publish(topics.CAMERA_HEALTH, Health(True))
    assert [report(bus)["camera"].message for _ in range(2)] == ["frozen", "OK"]


def test_a_simulated_body_with_no_motor_board_does_not_miss_one():
    derive_on(bus := Bus([Component("controller", 1.0, [topics.MOTION_HEALTH])]), Settings())
    assert list(report(bus)) == ["controller"]


@pytest.mark.parametrize("arc", [Arc(math.nan), Arc(math.inf), Arc(1.0, math.inf)])
def test_a_goal_that_is_not_finite_is_drawn_empty_and_does_not_end_its_node(arc):
    goal = Call("1", PathGoal(DrivePath(Pose(), (arc,))))
    assert as_path(topics.FOLLOW_PATH.request, goal, 0.0).poses == ()
