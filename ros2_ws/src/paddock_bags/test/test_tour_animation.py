from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence
from staged_run import ARENA, LEGS

from paddock_bags.figures.animation import MAX_FRAMES, moments
from paddock_bags.figures.plot import draw_plan
from paddock_core.arena.layout import START
from paddock_core.arena.plan import Plan
from paddock_core.settings import Settings

CAR, START_BOX_PX = (0xD1, 0x44, 0x0A), (98, 657)
PX_A_METRE = 280


def test_the_car_drives_the_tour_in_its_planned_time(tmp_path):
    draw_plan(file := tmp_path / "tour.GIF", ARENA, Plan(LEGS), Settings(), "two")
    middles, durations_ms = [], []
    with Image.open(file) as gif:
        for number, frame in enumerate(ImageSequence.Iterator(gif)):
            durations_ms.append(frame.info["duration"])
            if number in (0, 20, 60):
                rows, columns = (np.asarray(frame.convert("RGB")) == CAR).all(axis=2).nonzero()
                middles.append((columns.mean() - START_BOX_PX[0], START_BOX_PX[1] - rows.mean()))
    vehicle = Settings().vehicle
    poses = START, LEGS[0].path.end, LEGS[1].path.end
    wanted = [pose.to_parent(vehicle.length_m / 2 - vehicle.tail_m) for pose in poses]
    assert np.array(middles) / PX_A_METRE == pytest.approx(np.array(wanted), abs=0.015)
    assert sum(durations_ms[:-1]) == 6000


def test_a_long_tour_has_a_bounded_number_of_frames_and_a_leg_may_take_no_time():
    legs = replace(LEGS[0], time_s=0.0), replace(LEGS[1], time_s=359.0)
    steps = list(moments(Plan(legs), START))
    assert len(steps) <= MAX_FRAMES
    assert (steps[0][2], steps[-1]) == (1, (359.0, LEGS[1].path.end, 2))


def test_a_plan_with_no_legs_is_one_frame(tmp_path):
    draw_plan(file := tmp_path / "none.gif", ARENA, Plan(), Settings(), "none")
    with Image.open(file) as gif:
        assert gif.n_frames == 1
