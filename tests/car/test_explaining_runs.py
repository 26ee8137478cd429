"""`bag-debug` and `bag replay` on whole simulated runs."""

import errno
import json
import shutil
from pathlib import Path

import pytest
from course_rig import Vehicle, course, site
from typer.testing import CliRunner

from paddock_bags import commands, debug_cli
from paddock_bags.record.crash_safe_file import CrashSafeFile
from paddock_bags.record.recorder import Recorder, recorded_topics
from paddock_core.arena.layout_file import parse_arena
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Side
from paddock_missions.spec import stage_of
from paddock_sim import fast
from paddock_sim.judging import judge, read_log
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.task1.stage import Task1Stage
from paddock_sim.task2.course import Task2Course
from paddock_sim.task2.stage import Task2Stage
from paddock_sim.truth import TRUTH
from paddock_tablet.bridge import TABLET

pytestmark = pytest.mark.slow


class TwoRuns(ScriptedTablet):
    """After the first DONE it sends RESET, and so starts the task again."""

    again = True

    def hear(self, data, now_s):
        answer = super().hear(data, now_s)
        if self.done and self.again:
            self.done = self.again = self.running = False
            return b"RESET\n"
        return answer


def record(folder, task, faults=(), line=b"", tablet=ScriptedTablet):
    changes = {f"faults.{name}": value for name, value in dict(faults).items()}
    changes |= {"sim.geometric": True, "recorder.runs_dir": str(folder), "task2.back_offs": 1}
    settings = changed(Settings(), changes | {"sim.task": task})
    if task == "task1":
        layout = parse_arena("ALG|1,55,125,N|2,155,55,E", settings.vehicle)
        stage = Task1Stage(settings, layout)
    else:
        stage = Task2Stage(settings, Task2Course(0.8, 0.8, 0.5, 0.5, tuple(Side)))
    car = fast.Car(stage)
    if line:
        car.bus.subscribe(
            TRUTH, lambda it: 2 < it.stamp_s < 2.03 and car.bus.publish(TABLET.received, line)
        )
    car.play(tablet(stage.arena, settings.task1), record=True)
    return car.log.folder


def run(program, *arguments):
    return CliRunner().invoke(program.app, list(map(str, arguments)), catch_exceptions=False)


def first_problem(folder):
    return json.loads(run(debug_cli, folder, "--json").stdout)["summary"]["first_problem"]


def replay(folder, *options):
    done = run(commands, "replay", folder, *options, "--json")
    result = json.loads(done.stdout)
    assert done.exit_code == int(not result["same"])
    return result


@pytest.mark.parametrize(
    ("task", "faults", "cause"),
    [
        ("task1", {"reboot_at_s": 1}, "the motor board rebooted"),
        ("task1", {"cut_uart_at_s": 1}, "the serial link went down"),
        ("task1", {"freeze_camera_at_s": 1}, "the camera went down"),
        ("task1", {"lost_bytes": 0.002}, "lost or garbled"),
        ("task1", {"garbled_bytes": 0.05}, "lost or garbled"),
        ("task1", {"wrong_face": 1}, "obstacle 1 was given the wrong face"),
        ("task1", {"push_at_s": 1, "push_m": 0, "push_deg": 15}, "pushed"),
        ("task2", {"push_at_s": 2}, "pushed"),
        ("task2", {"covered_arrow": 1}, "arrow 1 was not read"),
        ("task1", {"drop_tablet_at_s": 1}, "the tablet dropped out"),
    ],
)
def test_a_scheduled_fault_is_the_first_thing_that_went_wrong(tmp_path, task, faults, cause):
    assert cause in first_problem(record(tmp_path, task, faults)).split("; ")[0]


def test_a_lost_fix_is_the_first_thing_that_went_wrong_on_a_route(tmp_path):
    changes = {"faults.lose_fix_at_s": 1, "recorder.runs_dir": str(tmp_path)}
    cart = Vehicle(site(course("east", [(0, 0), (100, 0)])), changes)
    recorder = Recorder(cart.settings, lambda _: None)
    recorder.start(cart.bus.now_s)
    for topic in recorded_topics(cart.settings):
        cart.bus.subscribe(
            topic, lambda value, t=topic: recorder.record(t, t.codec.encode(value), cart.bus.now_s)
        )
    cart.set_off().run(5)
    recorder.close(cart.bus.now_s, "interrupted")
    assert first_problem(tmp_path).endswith("s the satellite fix was lost.")


def test_a_disk_that_fills_in_mid_run_ends_the_recording_and_not_the_run(tmp_path, monkeypatch):
    write, person = CrashSafeFile._write_at_end, ScriptedTablet(None, Settings().task1)

    def write_while_there_is_room(file, data):
        if person.time_s > 2 and len(data) > 100:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(file, data)

    monkeypatch.setattr(CrashSafeFile, "_write_at_end", write_while_there_is_room)
    folder = record(tmp_path, "task2", tablet=lambda *_: person)
    stage = stage_of(changed(Settings(), {"sim.task": "task2"}))
    assert judge(stage, read_log(stage, folder), person).outcome == "complete"
    assert "the recording stopped: No space left" in first_problem(folder)


def test_a_stop_from_the_tablet_is_the_first_thing_that_went_wrong(tmp_path):
    problem = first_problem(record(tmp_path, "task1", line=b"STOP\n"))
    assert problem.startswith("At 2.0 s an emergency stop from tablet came")


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_a_replay_differs_only_with_a_changed_setting(tmp_path, task):
    folder = record(tmp_path, task)
    assert first_problem(folder) is None
    same = replay(folder)
    assert (same["method"], same["differences"], same["warnings"]) == ("journal", [], [])
    assert min(same["compared"][task], same["compared"]["motion_controller"]) > 30
    first = replay(folder, "--set", "tracker.lookahead_m=0.3")["first_difference"]
    assert (first["component"], first["channel"]) == ("motion_controller", "/cmd_vel")
    assert first["recorded"] != first["replayed"]
    assert (
        "First difference" in run(commands, "replay", folder, "--set", "tracker.rate_hz=25").stdout
    )


def test_a_replay_says_that_it_did_not_test_a_setting_of_another_node(tmp_path):
    folder = record(tmp_path, "task1")
    done = run(commands, "replay", folder, "--set", "perception.threads=3")
    assert (done.exit_code, "No difference" in done.stdout) == (1, False)
    assert "The change of perception.threads was not tested" in done.stdout
    assert replay(folder, "--set", "tracker.off_path_m=0.31")["untested_settings"] == []


def test_a_later_run_of_a_launch_is_replayed_after_the_earlier_one(tmp_path):
    record(tmp_path, "task2", tablet=TwoRuns)
    first, second = sorted(Path(tmp_path).iterdir())
    later = replay(second)
    assert (later["same"], later["warnings"], later["compared"]["task2"] > 30) == (True, [], True)
    shutil.rmtree(first)
    refused = run(commands, "replay", second)
    assert (refused.exit_code, f"follows the run {first.name}" in refused.stderr) == (2, True)
