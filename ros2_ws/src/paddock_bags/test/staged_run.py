"""Scripted runs, recorded by the real recorder."""

import numpy as np
import yaml
from matplotlib.image import imread
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader

from paddock_bags.record.recorder import Recorder
from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.observation import Target
from paddock_core.arena.plan import Leg, Plan, View
from paddock_core.arena.task1 import Task1State
from paddock_core.geometry import Pose
from paddock_core.mission import Outcome, Phase, RunResult
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, Level, LogLine, SerialLink, StampedPose
from paddock_ros import topics

ARENA = Arena((Obstacle(1, 2, 14, Face.S), Obstacle(2, 15, 12, Face.W)))
_STRAIGHT = DrivePath(START, (Arc(0.8),))
_BEND = DrivePath(_STRAIGHT.end, (Arc(-0.2), Arc(0.47, -3.3), Arc(0.6)))
LEGS = (
    Leg(View(1, Face.S, _STRAIGHT.end), _STRAIGHT, 2.0, 0.04),
    Leg(View(2, Face.W, _BEND.end), _BEND, 4.0, 0.04),
)


def read_with_mcap(file):
    with file.open("rb") as stream:
        messages = make_reader(stream, validate_crcs=True).iter_messages()
        return [(channel.topic, message.log_time, message.data) for _, channel, message in messages]


def read_with_all(run):
    """Every message, once three independent readers have agreed on them."""
    by_mcap = read_files(run)
    with Reader(run / "bag") as reader:
        assert sorted((c.topic, t, data) for c, t, data in reader.messages()) == sorted(by_mcap)
        assert reader.message_count == len(by_mcap)
    with AnyReader([run / "bag"]) as reader:
        decoded = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
    assert len(decoded) == len(by_mcap)
    return by_mcap


def read_files(run):
    return [m for file in sorted((run / "bag").glob("*.mcap")) for m in read_with_mcap(file)]


def shows(file, colour):
    """Whether more of a colour lies above the legend than the edges of other marks could give."""
    pixels = np.round(imread(file)[:1000, :, :3] * 255)
    return (pixels == list(bytes.fromhex(colour))).all(axis=2).sum() > 100


def info(run):
    return yaml.safe_load((run / "run_info.yaml").read_text())


def settings_for(folder, **recorder):
    changes = {"runs_dir": str(folder), **recorder}
    return changed(Settings(), {f"recorder.{name}": value for name, value in changes.items()})


class StagedRun:
    """A clock in steps of 0.1 s, with four nodes whose heartbeats are in `beats`."""

    def __init__(self, folder, start_s=0.0, own_topics=(), **recorder):
        self.announced = []
        self.recorder = Recorder(
            settings_for(folder, **recorder),
            self.announced.append,
            {"seed": "7"},
            own_topics=own_topics,
        )
        self.beats = {
            topics.SERIAL_LINK: SerialLink(True, "", 0, 0, 0),
            topics.MOTION_HEALTH: Health(True),
            topics.CAMERA_HEALTH: Health(True),
            topics.PERCEPTION_HEALTH: Health(True),
        }
        self._start_s, self.steps = start_s, 0
        self.recorder.start(self.now_s)

    @property
    def now_s(self):
        return self._start_s + self.steps / 10

    def say(self, topic, value=None):
        self.recorder.record(topic, topic.codec.encode(value), self.now_s)

    def log(self, level, text):
        self.say(topics.ROSOUT, LogLine(self.now_s, level, "task1", text))

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            for topic, value in self.beats.items():
                self.say(topic, value)
            self.steps += 1
            if self.steps % 2 == 0:
                self.recorder.tick(self.now_s)

    def begin(self, run=1):
        self.say(topics.ARENA, ARENA)
        self.wait(1)
        self.say(topics.TABLET_RX, "START")
        self.say(topics.START)
        self.say(topics.TASK1_STATE, Task1State(Phase.PLANNING, run))
        self.say(topics.PLAN, Plan(LEGS))

    def drive(self, leg, aside_m=0.0, status=MotionStatus.SUCCEEDED):
        self.say(topics.LEG, leg)
        for step in leg.path.waypoints(0.05):
            pose = step.pose.compose(Pose(0, aside_m))
            self.say(topics.ROBOT_POSE, StampedPose(self.now_s, pose))
            self.wait(0.1)
        self.say(topics.MOTION_RESULT, MotionResult(status))

    def confirm(self, obstacle, symbol):
        photo = f"{self.recorder.folder}/photos/{obstacle}.jpg"
        self.say(topics.TARGET, Target(1, obstacle, symbol, 0.9, Face.S, photo))

    def end(self, outcome=Outcome.COMPLETE, reason="", run=1):
        complete = outcome is Outcome.COMPLETE
        self.log(Level.INFO if complete else Level.ERROR, f"{outcome.value}: {reason}")
        self.say(topics.TASK1_STATE, Task1State(Phase.DONE if complete else Phase.FAILED, run))
        self.say(topics.RESULT, RunResult(run, outcome, reason, self.steps / 10 - 1))

    def close(self):
        self.recorder.close(self.now_s, "interrupted")
        return self.recorder.folder

    def good_run(self):
        self.begin()
        self.drive(LEGS[0], aside_m=0.03)
        self.confirm(1, 20)
        self.drive(LEGS[1])
        self.confirm(2, 38)
        self.end()
        return self
