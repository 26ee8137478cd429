"""The mission alone, with the test playing fleet bridge, localiser and controller."""

import pytest
from course_rig import CART, course, site
from mission_rig import MissionRig

from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.settings.change import changed
from paddock_core.signals import Health
from paddock_core.site.route import RouteOrders, RoutePhase
from paddock_missions.route.mission import Route
from paddock_ros import topics
from paddock_ros.topics import FOLLOW_PATH


@pytest.fixture
def rig():
    orders = RouteOrders("east", released=True)
    beats = {topics.ROUTE_ORDERS: orders, topics.MOTION_HEALTH: Health(True)}
    rig = MissionRig(Route(changed(CART, {"route.map_pose": True, "route.retries": 1})), beats)
    rig.bus.publish(topics.ROUTE_MAP, site(course("east", [(0, 0), (300, 0)])).decode())
    rig.wait(1.0)
    assert phase(rig) is RoutePhase.DRIVING
    return rig


def phase(rig):
    return rig.said[topics.ROUTE_STATE][-1].phase


def test_a_drive_that_fails_again_in_one_place_waits_for_a_person(rig):
    rig.end_drive(MotionStatus.STALLED)
    rig.wait(0.5)
    assert (phase(rig), rig.goal.id) == (RoutePhase.HELD, "route/1")
    rig.wait(1.0)
    rig.end_drive(MotionStatus.STALLED)
    rig.wait(5.0)
    assert (phase(rig), rig.goal.id) == (RoutePhase.FAILED, "route/2")
    rig.bus.publish(topics.RESUME, None)
    rig.wait(0.2)
    assert (phase(rig), rig.goal.id) == (RoutePhase.DRIVING, "route/3")


def test_a_new_map_does_not_set_off_a_cart_that_has_given_up(rig):
    for _ in range(2):
        rig.end_drive(MotionStatus.STALLED)
        rig.wait(1.5)
    rig.bus.publish(topics.ROUTE_MAP, site(course("east", [(0, 0), (400, 0)])).decode())
    rig.wait(5.0)
    assert (phase(rig), rig.goal.id) == (RoutePhase.FAILED, "route/2")
    rig.bus.publish(topics.RESUME, None)
    rig.wait(0.2)
    assert phase(rig) is RoutePhase.DRIVING


def test_a_silent_drive_is_cancelled_and_sent_again(rig):
    rig.wait(2.0)
    assert "the controller has lost the path" in {s.detail for s in rig.said[topics.ROUTE_STATE]}
    assert ([call.id for call in rig.said[FOLLOW_PATH.cancel]], rig.goal.id) == (
        ["route/1"],
        "route/2",
    )


def test_a_stall_counts_though_its_reply_was_lost(rig):
    for _ in range(2):
        rig.bus.publish(topics.MOTION_RESULT, MotionResult(MotionStatus.STALLED))
        rig.wait(3.2)
    assert phase(rig) is RoutePhase.FAILED
