"""What the simulator's nodes ask of plain objects."""

import numpy as np
import pytest

from paddock_core.arena.task1 import Task1State
from paddock_core.geometry import Pose
from paddock_core.mission import Phase
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import StampedPose
from paddock_core.vision import Frame
from paddock_sim.nodes.site import simulated_site
from paddock_sim.route.demo_site import demo_map
from paddock_sim.truth import TruthLog, read_truth
from paddock_sim.vehicle.camera import SimulatedCamera


def test_the_truth_is_logged_only_from_a_runs_start_until_the_recorder_moves_on(tmp_path):
    (first := tmp_path / "first").mkdir()
    (idle := tmp_path / "idle").mkdir()
    log = TruthLog({})
    log.hear_folder(str(first))
    for x, phase in enumerate([Phase.IDLE, Phase.PLANNING, Phase.DRIVING, Phase.DONE]):
        log.hear_state(Task1State(phase))
        log.add(StampedPose(x, Pose(x)), 0)
    log.hear_folder(str(idle))
    log.add(StampedPose(9, Pose(9)), 0)
    assert [pose.x for pose in read_truth(first)[0]] == [1, 2, 3]
    assert not any(idle.iterdir())


def test_gazebos_frames_are_passed_on_at_the_frame_rate_and_none_is_made_up():
    camera, now = SimulatedCamera(Settings(), [], rendered=False), StampedPose(5.0, Pose())
    first, early, due = (Frame(at_s, np.zeros((1, 1, 3), np.uint8)) for at_s in (1.0, 1.05, 1.1))
    passed = [camera.pass_on(frame, now) for frame in (first, early, None, due)]
    assert [frame and frame.stamp_s for frame in passed] == [first.stamp_s, None, None, due.stamp_s]
    assert passed[0].image is first.image


def test_a_geometric_run_in_gazebo_gets_frames_though_none_is_filmed():
    camera = SimulatedCamera(changed(Settings(), {"sim.geometric": True}), [], rendered=False)
    assert camera.pass_on(None, StampedPose(5.0, Pose())).stamp_s == 5.0


@pytest.mark.parametrize("indoors", [False, True])
def test_a_site_speaks_on_each_of_its_outputs_and_on_no_other(tmp_path, indoors):
    (file := tmp_path / "site.geojson").write_bytes(demo_map("site", 37.1, 127.1))
    changes = {"obstacle_stop.all_round": True} if indoors else {"site.map": str(file)}
    site = simulated_site(changed(Settings(), changes))
    said = {message.channel for step in range(50) for message in site.look(step / 100)}
    assert said == set(site.outputs)
