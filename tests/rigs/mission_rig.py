"""A mission alone on a bus, so that a test can play the nodes round it."""

from collections import defaultdict

from paddock_core.geometry import Pose
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.signals import Health, Odometry, SerialLink, StampedPose, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_ros.topics import FOLLOW_PATH

STEP_S = 0.05
CAR_BEATS = {
    topics.SERIAL_LINK: SerialLink(True, "", 0, 0, 0),
    topics.CAMERA_HEALTH: Health(True),
    topics.MOTION_HEALTH: Health(True),
    topics.PERCEPTION_HEALTH: Health(True),
}


class MissionRig:
    """`beats` and `odometry` are published at each step, and `said` keeps the mission's outputs."""

    def __init__(self, mission, beats):
        self.bus, self.said = Bus([mission]), defaultdict(list)
        self.beats, self.odometry = dict(beats), Pose()
        for channel in mission.outputs:
            self.bus.subscribe(channel, self.said[channel].append)
        self.bus.publish(topics.RUN_FOLDER, "run")

    @property
    def goal(self):
        return self.said[FOLLOW_PATH.request][-1]

    def wait(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            now_s = self.bus.now_s + STEP_S
            self.bus.publish(topics.ODOM, Odometry(now_s, self.odometry, Velocity()))
            self.bus.publish(topics.MAP_POSE, StampedPose(now_s, self.odometry))
            for topic, value in self.beats.items():
                self.bus.publish(topic, value)
            self.bus.advance(now_s)

    def press_start(self):
        self.wait(0.1)
        self.bus.publish(topics.START, None)
        self.wait(0.15)

    def answer(self, service, value):
        self.bus.publish(service.reply, Call(self.said[service.request][-1].id, value))

    def end_drive(self, status=MotionStatus.SUCCEEDED):
        self.answer(FOLLOW_PATH, MotionResult(status, "as staged"))
