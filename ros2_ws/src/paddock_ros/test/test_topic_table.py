"""Holds our ROS-free encoding to the generated ROS types, which are an independent one."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from paddock_core.arena.estimate import Estimate, Learnt, PlacedBlock
from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.observation import Observation, PhotoRequest
from paddock_core.arena.plan import Leg, Plan, Unreachable, View
from paddock_core.arena.task1 import Task1State
from paddock_core.arena.task2 import Measured, Step, Task2State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.path import Arc, DrivePath
from paddock_core.signals import Range, StampedPose, Stop, Stops, Velocity
from paddock_core.site import way
from paddock_core.site.route import (
    Fix,
    GapAhead,
    Heading,
    Hold,
    RouteOrders,
    RoutePhase,
    RouteState,
    TemporaryZone,
    WayOrder,
)
from paddock_core.vision import Box, Detection, Detections, Intrinsics
from paddock_ros import cdr, topics
from paddock_ros.node.ros_types import ros_type

VIEW = View(3, Face.W, Pose(1.0, 0.5, -2.0))
LEG = Leg(VIEW, DrivePath(Pose(0.2, 0.2, 1.0), (Arc(0.4, 2.5), Arc(-0.1))), 2.5, 0.04)
CARD, LENS = Detection(21, 0.75, Box(1.5, 2, 30, 40)), Intrinsics(640, 480, 530, 531, 319.5, 239.5)
LEARNT, BLOCK = Learnt("camera.tilt_deg", -3.5, 0.25), PlacedBlock(3, VIEW.pose, 0.1, 0.01)
WAY = WayOrder("w1", 2**32 - 1, (way.Leg("east", 0.1, 20.1, True),), 3.3)
ZONE = TemporaryZone((37.1000001, 37.2, 37.3), (127.1, 127.2, 127.1), 0.0)
SAMPLES = [
    (topics.DETECTIONS, Detections(1_800_000_000.123456, LENS, (CARD, CARD))),
    (topics.DETECTIONS, Detections(12.5, LENS, ())),
    (topics.PHOTOGRAPH, PhotoRequest(1, 2, 3, 1_800_000_000.123456, CARD)),
    (topics.ENLARGE, CARD.box),
    (topics.ESTIMATE, Estimate(12.5, VIEW.pose, 0.01, 0.02, 0.1, (LEARNT,), (BLOCK,))),
    (topics.ARENA, Arena((Obstacle(1, 5, 9, Face.S), Obstacle(9999, 0, 19, Face.E)))),
    (topics.PLAN, Plan((LEG, LEG), (Unreachable(2, "kein Platz: 좁다"),))),
    (topics.TASK1_STATE, Task1State(Phase.DRIVING, 1, 2, 8, VIEW, 0.5)),
    (topics.TASK1_STATE, Task1State(Phase.WAITING, detail="the camera has not started")),
    (topics.OBSERVATION, Observation(1, 2, 17, 0.75, b"\xff\x00raw", b"")),
    (topics.STOPS, Stops((Stop("tablet", "the stop button"), Stop("fleet", "")))),
    (topics.CMD_VEL, Velocity(0.25, -0.5)),
    (topics.RANGE_FRONT, Range(12.5, None)),
    (topics.RANGE_FRONT, Range(12.5, 0.25)),
    (topics.START, None),
    (topics.TASK2_STATE, Task2State(Phase.WAITING)),
    (topics.TASK2_STATE, Task2State(Phase.DONE, 1, Step.PARK, "ok", 9.5, Measured(0, 1, 0, 2))),
    (topics.FIX, Fix(12.5, (-37.1, 127.1))),
    (topics.FIX, Fix(12.5, None)),
    (topics.HEADING, Heading(12.5, 0.0)),
    (topics.HEADING, Heading(12.5, None)),
    (topics.ROUTE_ORDERS, RouteOrders("동쪽", 20.0, True)),
    (topics.ROUTE_STATE, RouteState(RoutePhase.WAITING, "", "east", 0.0, 0, True)),
    (topics.ROUTE_ORDERS, RouteOrders("", 0.0, True, WAY, (ZONE, ZONE), True, True)),
    (topics.ROUTE_STATE, RouteState(hold=Hold.PAUSED, way="w1", way_leg=0, way_m=2.5)),
    (topics.HEADWAY, GapAhead()),
]


def through_ros(topic, value):
    message = deserialize_message(topic.codec.encode(value), ros_type(topic.codec.type_name))
    return topic.codec.decode(serialize_message(message))


@pytest.mark.parametrize(("topic", "value"), SAMPLES, ids=lambda v: getattr(v, "name", ""))
def test_a_value_survives_the_generated_type(topic, value):
    assert through_ros(topic, value) == value


@pytest.mark.parametrize("topic", topics.TOPICS, ids=repr)
def test_each_topic_has_the_fields_of_its_generated_type(topic):
    name = topic.codec.type_name
    ours = cdr.decode(name, serialize_message(ros_type(name)()))
    assert set(ros_type(name).get_fields_and_field_types()) <= set(dir(ours))


@settings(max_examples=50)
@given(st.floats(0, 2e9), st.floats(-1e3, 1e3), st.floats(-1e3, 1e3), st.floats(-3.14, 3.14))
def test_a_pose_keeps_its_stamp_and_heading(stamp_s, x, y, yaw):
    back = through_ros(topics.ROBOT_POSE, StampedPose(stamp_s, Pose(x, y, yaw)))
    assert back.stamp_s == pytest.approx(stamp_s, abs=1e-6, rel=0)
    assert (*back.pose.point, back.pose.yaw) == pytest.approx((x, y, yaw))


def test_a_driver_s_scan_is_read_as_rep_117_has_it():
    ranges = [1.5, math.inf, 99.0, -math.inf, math.nan, 0.0]
    scan = ros_type(topics.SCAN.codec.type_name)(range_min=0.1, range_max=20.0, ranges=ranges)
    read = through_ros(topics.SCAN, topics.SCAN.codec.decode(serialize_message(scan))).ranges_m
    assert read == pytest.approx([1.5, math.inf, math.inf, 0, math.nan, math.nan], nan_ok=True)


def test_no_name_is_in_the_table_twice():
    names = [entry.name for entry in (*topics.TOPICS, *topics.SERVICES)]
    assert len(names) == len(set(names))
