"""The planner's time model against the time that the simulated car takes."""

import pytest

from paddock_core.arena.layout_file import Layout, load_arena
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_ros import topics
from paddock_sim import sweep
from paddock_sim.fast import Car
from paddock_sim.task1.arenas import generate_arena
from paddock_sim.task1.stage import Task1Stage

SLOW_CAR = {"vehicle.top_speed_mps": 0.4, "vehicle.lock_speed_mps": 0.22}
# A card that is read on the way spares the rest of its leg, which the model does not foresee.
TO_EVERY_VIEW = {"perception.near_view_m": 0.1}


def trial_of(layout, changes):
    settings = changed(Settings(), {"sim.geometric": True, **TO_EVERY_VIEW, **changes})
    car = Car(stage := Task1Stage(settings, layout))
    # A plan that is asked for on the move gets no answer, which leaves the first one standing.
    hear, motion = car.mission.inputs[topics.PLAN_TOUR.reply], car.mission.motion
    car.mission.inputs[topics.PLAN_TOUR.reply] = lambda reply: motion.driving or hear(reply)
    trial = sweep.trial_of(stage, car.log, car.run())
    assert trial.verdict.outcome == "complete"
    return trial


# Open arenas, none of them among those that the model was fitted to.
@pytest.mark.parametrize(
    ("seed", "changes"),
    [(4, {}), (12, {}), (16, {}), (20, {}), (4, {"planner.vantages": 1}), (4, SLOW_CAR)],
)
def test_the_planned_time_is_within_a_tenth_of_the_driven(seed, changes):
    trial = trial_of(Layout(generate_arena(seed), {}), {"sim.seed": seed, **changes})
    assert trial.keys["planned_s"] == pytest.approx(trial.verdict.time_s, rel=0.1)


@pytest.mark.reference
def test_so_it_is_on_every_teams_layout_of_eight(reference_data):
    files = sorted((reference_data / "arenas").glob("*.json"))
    layouts = {file.name: load_arena(file, Settings().vehicle) for file in files}
    full = {name: each for name, each in layouts.items() if len(each.arena.obstacles) == 8}
    assert full
    for name, layout in full.items():
        trial = trial_of(layout, {})
        assert trial.keys["planned_s"] == pytest.approx(trial.verdict.time_s, rel=0.1), name
