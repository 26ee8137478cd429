"""What a recorded run offers to tools that know ROS and not Paddock. `rosbags` reads it alone."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from course_rig import Vehicle, course, site
from rosbags.highlevel import AnyReader
from tour_rig import OFFICE, Floor

from paddock import simulate
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_sim.recording import record_bus
from paddock_sim.tour.record import run_recorded


def car(runs):
    (arena := runs / "arena").write_text("ALG|1,25,185,S")
    changes = {"recorder.runs_dir": str(runs), "sim.geometric": True, "perception.range_m": 0.8}
    return Path(
        simulate("task1", arena, settings=changed(Settings(), changes), record=True)["run_dir"]
    )


def cart(runs):
    class Recorded(Vehicle):
        def run(self, time_s):
            self.recorder = self.recorder or record_bus(self.bus, self.settings)
            super().run(time_s)

        recorder = None

    map_file = site(course("east", [(0, 0), (60, 0)]))
    vehicle = Recorded(map_file, {"recorder.runs_dir": str(runs)}).set_off()
    vehicle.run(4.0)
    vehicle.recorder.close(vehicle.bus.now_s, "the end")
    return vehicle.recorder.folder


def service_robot(runs):
    return run_recorded(Floor(1, OFFICE, changes={"recorder.runs_dir": str(runs)}), OFFICE, 5.0)[1]


@pytest.fixture(scope="module", params=[car, cart, service_robot])
def heard(request, tmp_path_factory):
    messages = defaultdict(list)
    with AnyReader([request.param(tmp_path_factory.mktemp("runs")) / "bag"]) as reader:
        for link, _, data in reader.messages():
            messages[link.topic].append(reader.deserialize(data, link.msgtype))
    return messages


def frames_in(value):
    if isinstance(value, list):
        return {frame for each in value for frame in frames_in(each)}
    fields = vars(value) if hasattr(value, "__msgtype__") else {}
    named = {text for name, text in fields.items() if name.endswith("frame_id") and text}
    return named | frames_in(list(fields.values())) if fields else set()


def test_every_frame_that_a_message_names_hangs_from_the_map(heard):
    links = {
        (each.child_frame_id, each.header.frame_id)
        for message in heard["/tf"] + heard["/tf_static"]
        for each in message.transforms
    }
    parents = dict(links)
    assert len(parents) == len(links), "a frame has two parents"
    named = frames_in([m for topic, all_ in heard.items() if "/tf" not in topic for m in all_])
    assert named & {"laser", "camera_optical"}
    for frame in named | parents.keys():
        chain = [frame]
        while chain[-1] in parents:
            chain.append(parents[chain[-1]])
        assert chain[-1] == "map", chain


def turned(*axis):
    return cv2.Rodrigues(np.array(axis, float))[0]


def matrix_of(turn):
    axis = np.array([turn.x, turn.y, turn.z])
    sine = np.linalg.norm(axis)
    return turned(*axis * 2 * math.atan2(sine, turn.w) / (sine or 1))


def test_the_mounts_are_the_urdfs_joints_and_the_lens_looks_ahead(heard):
    [static] = heard["/tf_static"]
    turns = {each.child_frame_id: matrix_of(each.transform.rotation) for each in static.transforms}
    assert turns["camera_optical"] @ [0, 0, 1] == pytest.approx([1, 0, 0])
    assert turns["camera_optical"] @ [1, 0, 0] == pytest.approx([0, -1, 0])
    assert turns["ir_left"] @ [1, 0, 0] == pytest.approx([0, 1, 0])
    [description] = heard["/robot_description"]
    joints = ElementTree.fromstring(description.data).findall("joint")
    for each, joint in zip(static.transforms, joints, strict=True):
        links = joint.find("parent").get("link"), joint.find("child").get("link")
        assert links == (each.header.frame_id, each.child_frame_id)
        xyz, rpy = ([*map(float, joint.find("origin").get(k).split())] for k in ("xyz", "rpy"))
        assert xyz == pytest.approx([getattr(each.transform.translation, a) for a in "xyz"])
        turn = turned(0, 0, rpy[2]) @ turned(0, rpy[1], 0) @ turned(rpy[0], 0, 0)
        assert turn == pytest.approx(turns[links[1]], abs=1e-6)


def test_the_vehicle_drives_along_the_path_that_it_shows(heard):
    def place(pose):
        return pose.pose.position.x, pose.pose.position.y

    shown = [place(pose) for path in heard["/motion/path"] for pose in path.poses]
    driven = [place(pose) for pose in heard["/robot_pose"]]
    assert math.dist(shown[0], driven[-1]) > 0.3
    assert min(math.dist(driven[-1], point) for point in shown) < 0.2
    assert len(heard["/planner/path"]) == len(heard["/planner/plan"])
    for path, plan in zip(heard["/planner/path"], heard["/planner/plan"], strict=True):
        for leg in plan.legs[-1:]:
            view = leg.view.pose.x, leg.view.pose.y
            assert place(path.poses[-1]) == pytest.approx(view, abs=0.01)


def test_health_is_on_diagnostics(heard):
    levels = {status.name: status.level for status in heard["/diagnostics"][-1].status}
    assert levels["paddock: controller"] == 0
