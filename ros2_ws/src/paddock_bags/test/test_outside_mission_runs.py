"""A run of a mission from another package is explained, drawn and replayed from its spec."""

import json
from dataclasses import dataclass, replace

import pytest
from staged_run import LEGS, StagedRun, shows
from typer.testing import CliRunner

from paddock_bags import commands, debug_cli
from paddock_bags.read.bag_reader import find_topic
from paddock_bags.read.locate import locate
from paddock_core.errors import InputError
from paddock_core.mission import MissionState, Outcome, Phase, RunResult
from paddock_core.signals import Side
from paddock_missions import spec
from paddock_missions.explanation import Explanation
from paddock_ros import topics
from paddock_ros.channels import Delivery, Topic
from paddock_ros.codec import as_json
from paddock_ros.component import Component
from paddock_ros.journal import journalled

DRIVEN, PURPLE = "22262b", "800080"


@dataclass(frozen=True, kw_only=True)
class Gate:
    number: int
    side: Side


GATE = Topic("/slalom/gate", as_json(Gate), Delivery.EVENT, "A gate was passed.")


class Slalom(Component):
    def __init__(self, _settings):
        super().__init__("slalom", 0.1, [topics.TABLET_STATUS])
        self.listen(GATE, lambda gate: self.emit(topics.TABLET_STATUS, gate.side.value))


class Gates(Explanation):
    def __init__(self):
        super().__init__()
        self.gates = []
        self.listen(GATE, lambda _, gate: self.gates.append(gate))

    def summary(self):
        return {"gates": len(self.gates), "last_side": self.gates[-1].side}


def figure(axes, run, _settings):
    axes.plot([0, len(run.gates)], [0, 0], lw=4, color=f"#{PURPLE}", label="gates")


PLAIN = spec.MissionSpec(summary="", mission=Slalom, own_topics=[GATE])


@pytest.fixture
def install(monkeypatch):
    return lambda found: monkeypatch.setattr(spec, "load_plugin", lambda *_: found)


@pytest.fixture
def run(tmp_path):
    staged, mission = StagedRun(tmp_path / "runs", own_topics=[GATE]), journalled(Slalom(None))
    for number, side in enumerate(Side, 1):
        # The first comes before the mission has given its name.
        staged.say(GATE, gate := Gate(number=number, side=side))
        mission.receive(GATE, gate, staged.now_s)
        staged.say(topics.MISSION_STATE, MissionState("slalom", Phase.DRIVING, 1))
        staged.drive(LEGS[number - 1])
    for message in mission.tick(staged.now_s):
        staged.say(*message)
    staged.say(topics.RESULT, RunResult(1, Outcome.COMPLETE, "through", 4.0))
    return staged.close()


def invoke(program, *arguments):
    return CliRunner().invoke(program.app, list(map(str, arguments)), catch_exceptions=False)


def explained(run):
    return json.loads(invoke(debug_cli, run, "--json", "--plot", run / "a.png").stdout)


def test_with_no_explanation_its_phases_events_and_path_are_shown(run, install):
    install(PLAIN)
    whole = explained(run)
    summary, texts = whole["summary"], [event["text"] for event in whole["timeline"]]
    assert (summary["outcome"], summary["first_problem"]) == ("complete", None)
    assert (summary["mission"], summary["warnings"]) == ({"name": "slalom"}, [])
    assert (texts.count("DRIVING"), sum("/slalom/gate" in text for text in texts)) == (1, 2)
    assert shows(run / "a.png", DRIVEN)
    assert "confirmed" not in invoke(debug_cli, run).stdout


def test_its_explanation_and_its_figure_are_used(run, install):
    install(replace(PLAIN, explanation=Gates, figure=figure))
    summary = explained(run)["summary"]
    assert summary["mission"] == {"name": "slalom", "gates": 2, "last_side": "right"}
    assert shows(run / "a.png", PURPLE)
    assert "  gates         2\n" in invoke(debug_cli, run, "--report", run / "a.html").stdout
    assert "<td>gates</td><td>2</td>" in (run / "a.html").read_text()


def test_it_replays_with_its_own_values(run, install):
    install(PLAIN)
    found = json.loads(invoke(commands, "replay", run, "--json").stdout)
    assert (found["same"], found["compared"]) == (True, {"slalom": 2})


def test_its_own_topics_are_found_by_name(run, install):
    install(PLAIN)
    assert find_topic(locate(run).files, "/slalom/gate") is GATE
    with pytest.raises(InputError, match=r"no topic '/gate'; these are known: .*/slalom/gate"):
        find_topic(locate(run).files, "/gate")


def test_without_its_package_the_run_opens_and_says_what_is_missing(run):
    summary = explained(run)["summary"]
    [warning] = summary["warnings"]
    assert (summary["outcome"], "there is no mission 'slalom'" in warning) == ("complete", True)
    assert shows(run / "a.png", DRIVEN)
    refused = invoke(commands, "replay", run)
    assert (refused.exit_code, "there is no mission 'slalom'" in refused.stderr) == (2, True)
