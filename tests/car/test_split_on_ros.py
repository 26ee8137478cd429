"""The split launches, with the car and the laptop each in a network that the test makes."""

import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from benchmarks.floor_release import namespace

from paddock_bags.read.bag_reader import BagReader
from paddock_bags.read.locate import locate
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.robot_yaml import dump_settings
from paddock_missions.spec import stage_of
from paddock_ros import topics
from paddock_sim.judging import judge, read_log
from paddock_sim.pty_link import PtyLink
from paddock_sim.tablet.script import ScriptedTablet

pytestmark = [pytest.mark.slow, pytest.mark.realtime]

SIM = Path(__file__).parents[2] / "sim"
WORLDS = {"task1": SIM / "arenas/demo.json", "task2": SIM / "courses/demo.json"}
# A slow machine must not make the car give up on a laptop, or a node, that is still there.
PATIENT = {"split.silent_after_s": 10, "split.answer_s": 15, "split.way_home_s": 1}
PATIENT |= {"camera.frozen_after_s": 10, "task1.silent_after_s": 5, "task2.silent_after_s": 5}
# So that nothing but the cable joins the two, each has shared memory of its own.
OWN_MEMORY = "unshare", "--mount", "sh", "-c", 'mount -t tmpfs shm /dev/shm && exec "$@"', "sh"


class Machines:
    """The simulator is on the car. The test holds the tablet."""

    def __init__(self, folder, stack):
        self.folder, self._stack, self._launches = folder, stack, []
        _, self.car = namespace(stack, "unshare", "--map-root-user", "--net")
        pid, self.laptop = namespace(stack, *self.car, "unshare", "--net")
        self.ip(self.car, f"link add name wlan0 type veth peer name wlan0 netns {pid}")
        for number, machine in enumerate((self.car, self.laptop), 1):
            self.ip(machine, f"address add 10.42.0.{number}/24 dev wlan0")
            self.ip(machine, "link set wlan0 up")
        self._link = stack.enter_context(PtyLink(folder / "tablet"))

    def ip(self, machine, command):
        return subprocess.check_output([*machine, "ip", *command.split()], text=True)

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def switch_on(self, task, changes):
        own = {"sim.task": task, "sim.arena": str(WORLDS[task]), "recorder.tail_s": 1} | changes
        own |= {"split.car": "10.42.0.1", "split.laptop": "10.42.0.2"}
        self.settings = changed(Settings(), own | {"tablet.port": str(self._link.link)})
        self._launch("laptop", self.laptop, f"{task}-compute")
        world = f"task:={task}", f"arena:={WORLDS[task]}", "uart:=uart"
        self._launch("car", self.car, "sim", f"car:={task}-split", *world)
        self._heard = b""

        def joined():
            self._heard += self._link.read()
            log = self.log("car")
            latest = (
                log.rpartition(f"the laptop's {part} ")[2] for part in ("perception", "planner")
            )
            return all(words.startswith("is ready") for words in latest)

        self._until(joined)

    def play(self, tablet, cut_when=lambda: False):
        """Return the run's folder, once the recorder has closed it."""
        connected = True

        def finished():
            nonlocal connected
            heard, self._heard = self._heard + self._link.read(), b""
            if answer := tablet.hear(heard, time.monotonic()):
                self._link.write(answer)
            if connected and cut_when():
                connected = False
                self.ip(self.laptop, "link set wlan0 down")
            return tablet.finished

        self._until(finished)
        assert tablet.done, tablet.complaint + self.log("car")
        [run] = (truth.parent for truth in self.folder.glob("car/runs/*/truth.csv"))
        self._until(lambda: "duration_s" in (run / "run_info.yaml").read_text())
        return run

    def run(self, cut_when=lambda _: False):
        stage = stage_of(self.settings)
        tablet = ScriptedTablet(stage.arena, self.settings.task1)
        return judge(stage, read_log(stage, self.play(tablet, lambda: cut_when(tablet))), tablet)

    def sent_bytes(self):
        [cable] = json.loads(self.ip(self.car, "-json -statistics link show wlan0"))
        return cable["stats64"]["tx"]["bytes"]

    def _launch(self, name, machine, *arguments):
        (home := self.folder / name).mkdir()
        (home / "robot.yaml").write_text(dump_settings(self.settings), "utf-8")
        command = [*machine, *OWN_MEMORY, "paddock", "launch", *arguments, "config:=robot.yaml"]
        with (home / "log").open("wb") as log:
            launch = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
        self._launches.append(self._stack.enter_context(launch))
        self._stack.callback(launch.terminate)

    def _until(self, condition):
        deadline_s = time.monotonic() + 240
        while not condition():
            if time.monotonic() > deadline_s or any(p.poll() is not None for p in self._launches):
                pytest.fail(self.log("car")[-4000:] + self.log("laptop")[-4000:])
            time.sleep(0.02)


@pytest.fixture
def machines(tmp_path):
    with ExitStack() as stack:
        yield (both := Machines(tmp_path, stack))
    assert "Traceback" not in both.log("car") + both.log("laptop")


def recorded(verdict, topic):
    return [heard.value for heard in BagReader(locate(Path(verdict.run_dir)).files, [topic])]


def done_alone(verdict):
    statuses = recorded(verdict, topics.TABLET_STATUS)
    return {text.partition(":")[0] for text in statuses if "by itself" in text}


def test_task_1_is_clean_with_the_laptop_s_work_and_its_photographs_are_on_the_car(machines):
    machines.switch_on("task1", PATIENT)
    verdict = machines.run()
    assert (verdict.blemishes, done_alone(verdict)) == ([], set())
    assert [Path(target["photo"]).is_file() for target in verdict.details["targets"]] == [True] * 6
    assert {file.name for file in (machines.folder / "laptop").iterdir()} == {"log", "robot.yaml"}
    # The frames took the cable, but none of them raw.
    frames = len(recorded(verdict, topics.CAMERA_HEALTH))
    assert 5_000 < machines.sent_bytes() / frames < 640 * 480 * 3 / 4


def test_task_2_is_clean_on_the_laptop_s_way_home(machines):
    machines.switch_on("task2", PATIENT)
    verdict = machines.run()
    assert (verdict.blemishes, done_alone(verdict)) == ([], set())
    assert any(answer.value for answer in recorded(verdict, topics.WAY_HOME))


def test_with_the_link_cut_at_the_first_arrow_the_car_plans_its_way_home_and_parks(machines):
    machines.switch_on("task2", {})
    verdict = machines.run(cut_when=lambda tablet: tablet.reports)
    assert (verdict.blemishes, verdict.details["parked"]) == ([], True)
    assert recorded(verdict, topics.WAY_HOME) == []
    assert done_alone(verdict) == {
        "the car reads the frames by itself",
        "the car plans the way home by itself",
    }
