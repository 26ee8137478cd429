"""Each mission's spec agrees with its launch file, and a bad plug-in spoils only itself."""

import json
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from paddock import simulate
from paddock_cli.launch.launch_file import find_launch_file, read_launch_file
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_missions.spec import SEEING, MissionSpec, Node, load_spec, resolve

BUILT_IN = {"task1": "task1", "task2": "task2", "route": "route", "tour": "route"}
BUILT_IN |= {"bullseye": "bullseye"}
"""Each with the name of its node."""
OBSERVERS = {"recorder", "foxglove"}
PLUGINS = """
import numpy
from paddock_core.mission import Outcome
from paddock_missions.score import Score
from paddock_missions.simple import SimpleMission
from paddock_missions.spec import MissionSpec, Node

class Stay(SimpleMission):
    def __init__(self, settings):
        super().__init__("stay", settings)

    def begin(self):
        self.finish(Outcome.COMPLETE, "stayed")

STAY = MissionSpec(summary="Stay [/put].", mission=Stay)
LOST = MissionSpec(summary="", mission=Stay, stage="nowhere:Stage")

class Flaky(SimpleMission):
    def __init__(self, settings):
        super().__init__("flaky", settings)
        self.seed = settings.sim.seed

    def begin(self):
        self.finish(Outcome.COMPLETE, f"{1 / (self.seed - 1)}")

def score(stage, run):
    return Score(details={"share": numpy.float32(1 / (stage.settings.sim.seed - 2))})

FLAKY = MissionSpec(summary="", mission=Flaky, scorer=score, figure=lambda *_: 1 / 0)
"""
ENTRIES = """[paddock.missions]
stay = visitor:STAY
misnamed = visitor:STAY
flaky = visitor:FLAKY
lost = visitor:LOST
no_spec = visitor:Stay
broken = no_such_module:SPEC
"""


def launched(file, **arguments):
    commands = read_launch_file(find_launch_file(file), arguments)
    return {command.name for command in commands} - OBSERVERS


def node_names(components, mission):
    return {mission if node is Node.MISSION else node.value for node in components}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_missions_launch_file_starts_its_components_and_no_others(name):
    spec = load_spec(name)
    assert launched(spec.launch) == node_names(spec.components, BUILT_IN[name])


def test_the_generic_launch_file_starts_what_an_outside_mission_may_ask_for():
    default = MissionSpec(summary="", mission="").components
    assert launched("mission", task="lap") == node_names(default, "lap")
    most = launched("mission", task="lap", camera="true", planner="true")
    assert most == node_names(SEEING | {Node.PLANNER}, "lap")
    with pytest.raises(InputError, match="components must be"):
        MissionSpec(summary="", mission="", components=default | {Node.FLEET_BRIDGE})


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_part_that_a_spec_names_exists(name):
    spec = load_spec(name)
    parts = [getattr(spec, field.name) for field in fields(spec)]
    named = [part for part in parts if isinstance(part, str) and ":" in part]
    assert named
    assert all(callable(resolve(part)) for part in named)


def test_a_vehicles_nodes_do_not_import_the_simulator():
    code = f"""
import sys
import paddock_missions.node
from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_missions.spec import build_mission
for name, node in {BUILT_IN}.items():
    settings = profile_settings("service" if name == "tour" else "mini")
    settings = changed(settings, {{"route.mission": "tour" if name == "tour" else "route"}})
    assert type(build_mission(node, settings)).__name__.lower() == name
sys.exit("paddock_sim" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_mission_runs_with_no_command_line_and_is_recorded_only_on_request(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = changed(Settings(), {"sim.geometric": True})
    plain = simulate("task2", seed=5, settings=settings)
    assert (plain["clean"], plain["run_dir"], list(tmp_path.iterdir())) == (True, None, [])
    recorded = simulate("task2", seed=5, settings=settings, record=True)
    assert recorded["time_s"] == plain["time_s"]
    assert Path(recorded["run_dir"], "path.png").is_file()
    assert simulate("task2", seed=6, settings=settings)["time_s"] != plain["time_s"]


@pytest.fixture
def paddock(tmp_path):
    """The command, with a package of good and bad missions installed."""
    (tmp_path / "visitor.py").write_text(PLUGINS)
    (info := tmp_path / "visitor-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: visitor\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRIES)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path, "COLUMNS": "200"}
    return lambda *words: subprocess.run(
        ["paddock", *words], cwd=tmp_path, env=environment, capture_output=True, text=True
    )


def test_a_mission_with_only_defaults_runs_and_is_listed_beside_broken_ones(paddock):
    run = json.loads(paddock("sim", "stay", "--json").stdout)
    assert (run["clean"], run["reason"], run["contacts"]) == (True, "stayed", 0)
    listed = paddock("sim", "--help").stdout
    assert all(text in listed for text in ("Stay [/put].", "task2", "floor", "cannot be loaded"))


def test_a_mission_scorer_or_figure_that_raises_spoils_only_its_own_run_of_a_sweep(paddock):
    done = paddock("sweep", "flaky", "--seeds", "3", "--jobs", "1", "--json")
    raised, unscored, clean = json.loads(done.stdout)["results"]
    assert raised["reason"].startswith("the mission raised ZeroDivisionError")
    assert unscored["blemishes"][0].startswith("its scorer failed: ZeroDivisionError")
    assert (clean["clean"], clean["share"], done.returncode) == (True, 1.0, 1)
    assert all(text in done.stderr for text in ("in score", "The path is not drawn"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("sim", "stya"), "there is no mission 'stya'; those installed are: broken,"),
        (("sweep", "broken"), "(no_such_module:SPEC) cannot be loaded"),
        (("sim", "no_spec"), "not a MissionSpec"),
        (("sim", "lost"), "nowhere:Stage cannot be loaded"),
        (("sim", "misnamed"), "names its component 'stay'"),
        (("sim", "stay", "visitor.py"), "takes no layout file"),
        (("sim", "route"), "`paddock launch route-sim`"),
    ],
)
def test_a_mission_that_cannot_run_exits_2_with_the_cause(paddock, words, cause):
    done = paddock(*words)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
