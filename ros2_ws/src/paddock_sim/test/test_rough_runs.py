"""Whole runs of both tasks in the rough world, with no calibration."""

import pytest

from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import stage_of
from paddock_ros import topics
from paddock_sim.fast import Car
from paddock_sim.rough import drawn

RELEASED = {
    "perception.near_view_m": 0.15,
    "perception.bearing_deg": 22.0,
    "perception.slow_mps": 0.35,
    "perception.sighting_range_m": 0.9,
}
"""The defaults that a released robot.yaml spells out, and that have changed since."""
TASKS = "task1", "task2"


def car_of(task, seed, world="rough", changes=()):
    own = {"sim.task": task, "sim.seed": seed, "sim.world": world, "sim.geometric": True}
    return Car(stage_of(changed(Settings(), own | dict(changes))))


@pytest.mark.parametrize("seed", range(1, 5))
@pytest.mark.parametrize("task", TASKS)
def test_a_rough_run_is_clean_and_finds_the_cameras_tilt_and_no_push(task, seed):
    car, estimates = car_of(task, seed), []
    car.bus.subscribe(topics.ESTIMATE, estimates.append)
    assert car.run().blemishes == []
    tilt_deg = estimates[-1].learnt("camera.tilt_deg").value
    assert tilt_deg == pytest.approx(drawn(car.stage.settings).truth.camera_pitch_deg, abs=1.0)
    assert estimates[-1].pushed_m == 0


@pytest.mark.parametrize(("seed", "world"), [(1, "default"), (2, "default"), (3, "rough")])
@pytest.mark.parametrize("task", TASKS)
def test_a_released_robot_yaml_still_gives_clean_runs(task, seed, world):
    assert car_of(task, seed, world, RELEASED).run().blemishes == []
