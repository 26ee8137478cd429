from staged_run import ARENA, LEGS, StagedRun, shows

from paddock_bags.figures.plot import draw_plan, draw_run
from paddock_core.arena.layout import Arena
from paddock_core.arena.plan import Plan, Unreachable
from paddock_core.mission import Outcome
from paddock_core.settings import Settings

FORWARD, REVERSE, NOT_DRIVEN = "0072b2", "e69f00", "c3c8cf"


def test_a_plan_is_drawn_by_gear(tmp_path):
    plan = Plan(LEGS, (Unreachable(2, "boxed in"),))
    draw_plan(tmp_path / "a.png", ARENA, plan, Settings(), r"$\no{math$")
    assert shows(tmp_path / "a.png", FORWARD)
    assert shows(tmp_path / "a.png", REVERSE)


def test_an_empty_arena_is_drawn_with_no_leg(tmp_path):
    draw_plan(tmp_path / "a.png", Arena(), Plan(), Settings(), "")
    assert not shows(tmp_path / "a.png", FORWARD)


def test_a_failed_run_shows_the_leg_that_it_never_drove_as_pale(tmp_path):
    stage = StagedRun(tmp_path)
    stage.begin()
    stage.drive(LEGS[0], aside_m=0.03)
    stage.confirm(1, 99)
    stage.end(Outcome.FAILED, "the camera froze")
    run = stage.close()
    assert draw_run(run) == run / "path.png"
    drawn = [shows(run / "path.png", colour) for colour in (FORWARD, REVERSE, NOT_DRIVEN)]
    assert drawn == [True, False, True]
