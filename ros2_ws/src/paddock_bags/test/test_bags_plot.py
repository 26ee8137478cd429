import numpy as np
from matplotlib.image import imread
from staged_run import ARENA, LEGS, Stage

from paddock_bags.figures.plot import draw_arena, draw_run
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Plan, Unreachable
from paddock_core.mission import Outcome
from paddock_core.settings.vehicle import Vehicle

FORWARD, REVERSE, NOT_DRIVEN = "0072b2", "e69f00", "c3c8cf"


def shows(file, colour):
    """Whether more of a colour lies above the legend than the edges of other marks could give."""
    pixels = np.round(imread(file)[:1000, :, :3] * 255)
    return (pixels == list(bytes.fromhex(colour))).all(axis=2).sum() > 100


def test_a_plan_is_drawn_by_gear(tmp_path):
    plan = Plan(LEGS, (Unreachable(2, "boxed in"),))
    draw_arena(tmp_path / "a.png", ARENA, plan, Vehicle(), targets={1: 99}, title=r"$\no{math$")
    assert shows(tmp_path / "a.png", FORWARD)
    assert shows(tmp_path / "a.png", REVERSE)


def test_an_empty_arena_needs_no_plan(tmp_path):
    draw_arena(tmp_path / "a.png", Arena(), None, Vehicle())
    assert not shows(tmp_path / "a.png", FORWARD)


def test_a_failed_run_shows_the_leg_that_it_never_drove_as_pale(tmp_path):
    stage = Stage(tmp_path)
    stage.begin()
    stage.drive(LEGS[0], aside_m=0.03)
    stage.end(Outcome.FAILED, "the camera froze")
    run = stage.close()
    assert draw_run(run) == run / "path.png"
    drawn = [shows(run / "path.png", colour) for colour in (FORWARD, REVERSE, NOT_DRIVEN)]
    assert drawn == [True, False, True]
