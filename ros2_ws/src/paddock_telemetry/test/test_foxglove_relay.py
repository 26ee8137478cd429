import math

import cv2
import numpy as np
import pytest

from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.plan import Leg, Plan, View
from paddock_core.arena.task1 import FrameVerdict, ObservationRequest
from paddock_core.arena.task2 import Measured, Task2State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.signals import Health, Stop, Stops, Transforms
from paddock_core.vision import Frame
from paddock_ros import cdr, topics
from paddock_telemetry import view_topics as view
from paddock_telemetry.relay import REPEAT_S, Relay
from paddock_telemetry.scene import TRAIL_POINTS
from paddock_telemetry.shapes import Kind

PATH = DrivePath(Pose(0.2, 0.2, 1.0), (Arc(0.4, 2.5), Arc(-0.2)))
LEGS = tuple(Leg(View(key, Face.S, PATH.end), PATH, 2.5, 0.04) for key in (9, 4))


class Rig:
    def __init__(self):
        self.warnings, self.now_s = [], 0.0
        self.relay = Relay(Settings(), self.warnings.append)

    def say(self, topic, value):
        self.relay.hear(topic, topic.codec.encode(value), self.now_s)

    def after(self, seconds):
        self.now_s += seconds
        return [out.topic.codec.decode(out.data) for out in self.relay.tick(self.now_s)]

    def join(self, topic):
        self.relay.watch({topic}, {topic})
        [value] = self.after(1.0)
        return value


@pytest.fixture
def rig():
    return Rig()


def test_frames_and_streams_are_subscribed_to_only_while_watched(rig):
    idle = rig.relay.wanted
    assert {topics.ARENA, topics.PLAN} <= idle
    assert not {topics.IMAGE, topics.ODOM, topics.ANNOTATED} & idle
    rig.relay.watch({view.CAMERA, topics.ODOM, view.CAR}, ())
    assert rig.relay.wanted - idle == {topics.IMAGE, topics.ODOM}
    rig.relay.watch(set(), ())
    assert rig.relay.wanted == idle


def test_frames_are_thinned_shrunk_and_left_alone_when_nobody_watches(rig):
    def second_of(frame):
        return [p for _ in range(10) for p in (rig.say(topics.IMAGE, frame), rig.after(0.1))[1]]

    frame = Frame(3.0, np.full((720, 960, 3), 99, np.uint8))
    assert second_of(frame) == []
    rig.relay.watch({view.CAMERA}, ())
    photos = second_of(frame)
    picture = cv2.imdecode(np.frombuffer(photos[0].jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert (len(photos), picture.shape, picture[0, 0, 0]) == (5, (480, 640, 3), 99)


def test_a_message_that_cannot_be_shown_is_named_and_ends_nothing(rig):
    rig.relay.watch({view.CAMERA}, ())
    rig.relay.hear(topics.IMAGE, cdr.encode("sensor_msgs/msg/Image", {"encoding": "mono8"}), 0)
    rig.relay.hear(topics.ARENA, b"\0\1\0\0\xff", 0)
    rig.say(topics.SPRINT_ROUTE, DrivePath(Pose(), (Arc(math.inf),)))
    assert rig.after(1.0) == []
    names = "/planner/arena", "/task2/route", "/camera/image_raw"
    assert [name in text for name, text in zip(names, rig.warnings, strict=True)] == [True] * 3


def test_another_node_s_transforms_are_passed_on_without_complaint(rig):
    rig.relay.watch({topics.TF}, ())
    laser = {"header": {"frame_id": "base_link"}, "child_frame_id": "laser"}
    for count in range(4):
        data = cdr.encode(topics.TF.codec.type_name, {"transforms": [laser] * count})
        rig.relay.hear(topics.TF, data, 0)
    assert (len(rig.relay.tick(1.0)), rig.warnings) == (4, [])


def test_a_latched_value_comes_again_in_case_it_was_dropped(rig):
    rig.say(topics.ARENA, Arena())
    assert rig.join(topics.ARENA) == Arena()
    assert (rig.after(1.0), rig.after(REPEAT_S)) == ([], [Arena()])


def test_a_block_is_drawn_in_its_cell_with_the_card_on_its_face(rig):
    rig.say(topics.ARENA, Arena((Obstacle(3, 5, 9, Face.W),)))
    border, block, card, label = rig.join(view.ARENA)
    assert max(border.points) == (2.0, 2.0)
    assert (*block.pose.point, *block.size_m) == pytest.approx((0.55, 0.95, 0.1, 0.1, 0.15))
    assert (card.pose.point, label.text) == (pytest.approx((0.5, 0.95)), "3")


def test_views_are_numbered_in_order_and_paths_end_at_them(rig):
    rig.say(topics.PLAN, Plan(LEGS))
    rig.say(topics.LEG, LEGS[0])
    assert [shape.text for shape in rig.join(view.VIEWS) if shape.kind is Kind.TEXT] == ["1", "2"]
    lines = *rig.join(view.PLAN), *rig.join(view.LEG)
    assert [line.points[-1] for line in lines] == [pytest.approx(PATH.end.point)] * 3


def test_the_sprint_s_obstacles_appear_as_they_are_measured(rig):
    rig.say(topics.TASK2_STATE, Task2State(Phase.IDLE))
    walls = rig.join(view.ARENA)
    rig.say(topics.TASK2_STATE, Task2State(Phase.DRIVING, measured=Measured(0, 1, 0.25, 2, 0.5)))
    first, second = rig.join(view.ARENA)[len(walls) :]
    assert (first.pose.y, *second.pose.point, second.size_m[0]) == pytest.approx(
        (1.05, 0.25, 2.05, 0.5)
    )


def test_the_driven_path_is_on_the_map_bounded_and_wiped_by_reset(rig):
    for step in range(TRAIL_POINTS + 50):
        rig.say(topics.TF, Transforms(0.0, Pose(0, 5), Pose(step * 0.05)))
    [line] = rig.join(view.DRIVEN)
    assert (len(line.points), line.points[0]) == (TRAIL_POINTS, pytest.approx((2.5, 5)))
    rig.say(topics.RESET, None)
    assert rig.join(view.DRIVEN) == ()


def test_the_stop_lamp_goes_out_again(rig):
    rig.say(topics.STOPS, Stops((Stop("tablet", "the stop button"),)))
    assert rig.join(view.STOP) == Health(False, "tablet: the stop button")
    rig.say(topics.STOPS, Stops())
    assert rig.join(view.STOP) == Health(True)


def test_votes_are_counted_for_each_view_of_this_run(rig):
    for look, leg in enumerate(LEGS):
        rig.say(topics.OBSERVE, ObservationRequest(1, look, leg.view))
    for symbol, voted in ((17, True), (20, True), (20, True), (20, False)):
        rig.say(topics.OBSERVATION_DEBUG, FrameVerdict(0.0, 9, voted, "", symbol))
    assert rig.join(view.VOTES) == (
        ("obstacle 9, face S", "2 for 20, 1 for 17; 1 did not vote"),
        ("obstacle 4, face S", "none; 0 did not vote"),
    )
    rig.say(topics.OBSERVE, ObservationRequest(2, 0, None))
    assert rig.join(view.VOTES) == ()


def test_a_view_with_an_infinite_heading_is_a_warning_and_ends_nothing(rig):
    rig.relay.watch({view.VIEWS}, ())
    rig.say(topics.PLAN, Plan((Leg(View(1, Face.S, Pose(0, 0, math.inf)), PATH, 2.5, 0.04),)))
    assert rig.after(1.0) == []
    assert rig.warnings == [f"Cannot draw a message on {topics.PLAN.name}: a heading is infinite"]
