"""What the rough world draws, and what a run says of it."""

import json
from dataclasses import fields

import numpy as np
import pytest
import yaml
from scipy.stats import kstest
from typer.testing import CliRunner

import paddock
from paddock_cli.commands import app
from paddock_core.arena.start import outside_m, task1_start, task1_zone
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_core.settings.simulation import TruthSettings
from paddock_missions.stage import Stage
from paddock_sim import fast
from paddock_sim.rough import RANGES, applied_truth, drawn
from paddock_sim.task2.stage import Task2Stage
from paddock_sim.truth import truth_of
from paddock_sim.vehicle.true_car import true_start

ROUGH = changed(Settings(), {"sim.world": "rough", "sim.task": "task2", "sim.geometric": True})


def values(changes):
    return applied_truth(changed(ROUGH, changes), {})


def test_default_world_draws_nothing():
    assert drawn(Settings()) == Settings()
    assert applied_truth(Settings(), {}) == {}


def test_every_truth_is_drawn_evenly_over_its_range_and_apart_from_the_others():
    assert {f"truth.{field.name}" for field in fields(TruthSettings)} < RANGES.keys()
    draws = [values({"sim.seed": seed}) for seed in range(500)]
    varied = {name: each for name, each in RANGES.items() if each.low < each.high}
    for name, each in varied.items():
        own = [draw[name] for draw in draws]
        assert each.low <= min(own) <= max(own) <= each.high
        assert kstest(own, "uniform", (each.low, each.high - each.low)).statistic < 0.16, name
    table = np.array([[draw[name] for draw in draws] for name in varied])
    assert abs(np.corrcoef(table) - np.eye(len(varied))).max() < 0.2
    assert changed(ROUGH, draws[0]) == changed(
        drawn(changed(ROUGH, {"sim.seed": 0})), {"sim.seed": 1}
    )


@pytest.mark.parametrize("name", RANGES)
def test_value_that_is_set_stays_and_shifts_no_other(name):
    assert values({name: RANGES[name].low}) == values({}) | {name: RANGES[name].low}


def test_lag_that_is_set_to_its_usual_value_is_not_drawn():
    lags = {
        values({"sim.seed": n, "world.command_lag_s": 0.06})["world.command_lag_s"]
        for n in range(9)
    }
    assert lags == {0.06}


def test_seed_gives_one_car_in_every_mission():
    for seed in range(30):
        first, *others = (
            {
                k: v
                for k, v in values({"sim.seed": seed, "sim.task": task}).items()
                if "start" not in k
            }
            for task in ("task1", "task2", "calibrate")
        )
        assert others == [first, first]


@pytest.mark.parametrize("stated", [{}, {"truth.start_deg": 5}])
def test_drawn_start_has_the_whole_car_in_its_zone(stated):
    for seed in range(200):
        settings = changed(ROUGH, {"sim.task": "task1", "sim.seed": seed} | stated)
        start = true_start(settings, task1_start(settings))
        assert not outside_m(start, settings.vehicle, task1_zone(settings))


def test_rough_world_refuses_a_vehicle_that_its_ranges_do_not_suit():
    with pytest.raises(InputError, match=r"wheelbase_m is 1\.65"):
        drawn(changed(profile_settings("cart"), {"sim.world": "rough"}))


@pytest.mark.parametrize(
    ("kind", "gazebo", "name"),
    [(Task2Stage, True, "truth.slip_deg"), (Stage, False, "truth.block_turn_deg")],
)
def test_what_cannot_be_simulated_is_not_listed_if_drawn_and_is_refused_if_set(kind, gazebo, name):
    assert name in truth_of(Task2Stage(ROUGH))
    assert name not in truth_of(kind(ROUGH), gazebo)
    with pytest.raises(InputError, match=f"^{name} is set, but"):
        truth_of(kind(changed(ROUGH, {name: 1})), gazebo)


def test_components_are_given_neither_the_truth_nor_a_world_to_draw_it_from(monkeypatch):
    given, real = [], fast.Controller
    monkeypatch.setattr(fast, "Controller", lambda own: given.append(own) or real(own))
    fast.Car(Task2Stage(changed(ROUGH, {"truth.gyro_scale": 1.05, "world.command_lag_s": 0.1})))
    assert [applied_truth(own, {}) for own in given] == [{}]


def test_run_its_folder_a_sweep_and_the_api_list_the_same_truth(tmp_path):
    wanted = values({"truth.slip_deg": 0.5})
    flags = ["--world", "rough", "--perception", "geometric", "--out", str(tmp_path), "--json"]
    flags += ["--set", "truth.slip_deg=0.5", "--set", "task2.time_limit_s=1"]
    run = json.loads(CliRunner().invoke(app, ["sim", "task2", *flags]).stdout)
    facts = yaml.safe_load((tmp_path / run["run_dir"] / "truth.yaml").read_text())
    sweep = CliRunner().invoke(app, ["sweep", "task2", "--seeds", "1", "--jobs", "1", *flags])
    again = paddock.load_settings(tmp_path / run["run_dir"] / "robot.yaml")
    called = paddock.simulate(
        "task2", settings=changed(again, {"sim.world": "default"}), world="rough"
    )
    lists = run, facts, json.loads(sweep.stdout)["results"][0], called
    assert [each["truth"] for each in lists] == [wanted] * 4
    assert run["world"] == again.sim.world == "rough"
    assert abs(facts["blocks"][0]["turn_deg"]) == wanted["truth.block_turn_deg"]
