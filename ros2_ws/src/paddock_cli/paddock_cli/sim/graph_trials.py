"""A sweep's cases on the ROS graph, where no run repeats exactly, so each is recorded."""

import json
import shlex
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_bags.store.run_folder import ROBOT_YAML
from paddock_cli.sim.ros_backend import run_on_ros
from paddock_core.motion import MotionStatus
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_ros import topics
from paddock_ros.channels import Topic
from paddock_sim.evidence import read_evidence
from paddock_sim.stage import set_stage
from paddock_sim.sweep import Case, Trial, arena_document
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.verdict import Verdict, judge
from paddock_sim.task2.verdict import SprintCase, SprintTrial, SprintVerdict, judge_run, thinned
from paddock_sim.truth import read_track

_VerdictT = TypeVar("_VerdictT", Verdict, SprintVerdict)
_FILES = {"task1": "arena.json", "task2": "course.json"}


def try_case(gazebo: bool, case: Case) -> Trial:
    stage = set_stage(case.layout, case.settings)
    tablet = ScriptedTablet(stage.given, case.settings.task1)
    folder = _run(case.settings, arena_document(case.layout), tablet, gazebo)
    verdict = judge(read_evidence(folder), stage, tablet, case.settings)
    planned_s = next((plan.time_s for plan in _values(folder, topics.PLAN) if plan.legs), 0.0)
    off_path = _off_path(folder)
    return Trial(_kept_if_failed(verdict, folder), round(planned_s, 2), off_path)


def try_sprint(gazebo: bool, case: SprintCase) -> SprintTrial:
    tablet = ScriptedTablet(None, case.settings.task1)
    folder = _run(case.settings, case.course.as_document(), tablet, gazebo)
    verdict, track = judge_run(case, folder, tablet), thinned(read_track(folder))
    off_path = _off_path(folder)
    return SprintTrial(_kept_if_failed(verdict, folder), off_path, track)


def repeat_command(backend: str, settings: Settings, verdict: Verdict | SprintVerdict) -> str:
    folder, task = Path(verdict.run_dir or ""), settings.sim.task
    command = ["paddock", "sim", task, str(folder / _FILES[task]), "--backend", backend]
    perception = "geometric" if settings.sim.geometric else "camera"
    command += ["--perception", perception, "--seed", str(settings.sim.seed)]
    return shlex.join([*command, "--config", str(folder / ROBOT_YAML)])


def _run(settings: Settings, document: object, tablet: ScriptedTablet, gazebo: bool) -> Path:
    with tempfile.TemporaryDirectory(prefix="paddock-case-") as scratch:
        file = Path(scratch, _FILES[settings.sim.task])
        file.write_text(json.dumps(document) + "\n")
        placed = changed(settings, {"sim.arena": str(file)})
        folder = run_on_ros(placed, tablet, lambda _: None, gazebo, beside_others=True)
        shutil.copy(file, folder)
    return folder


def _values(folder: Path, topic: Topic[Any]) -> list[Any]:
    return [heard.value for heard in BagReader(locate(folder).files, [topic])]


def _off_path(folder: Path) -> int:
    return sum(m.status is MotionStatus.OFF_PATH for m in _values(folder, topics.MOTION_RESULT))


def _kept_if_failed(verdict: _VerdictT, folder: Path) -> _VerdictT:
    if not verdict.clean:
        return verdict
    shutil.rmtree(folder)
    return replace(verdict, run_dir=None)
