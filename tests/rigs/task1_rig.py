"""Task 1's mission alone, with the test playing planner, controller and perception."""

from mission_rig import CAR_BEATS, MissionRig
from staged_cards import LENS, card_on

from paddock_core.arena.layout import START, Arena, Face, Obstacle
from paddock_core.arena.observation import Observation
from paddock_core.arena.plan import Leg, Plan, View
from paddock_core.geometry import Pose
from paddock_core.motion import MotionProgress, PathFeedback
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health
from paddock_core.vision import Detections
from paddock_missions import photos
from paddock_missions.task1.mission import Task1
from paddock_ros import topics
from paddock_ros.channels import Call
from paddock_ros.topics import FOLLOW_PATH, PLAN_TOUR

# The car drives straight north. A card is near enough to vote after 0.32 m, and after 0.72 m.
ONE, TWO = Obstacle(1, 4, 15, Face.S), Obstacle(2, 1, 19, Face.S)
ARENA = Arena((ONE, TWO))


def straight_leg(obstacle, start, length_m=0.5):
    path = DrivePath(start, (Arc(length_m),))
    return Leg(View(obstacle, Face.S, path.end), path, 2.0, 0.04)


FIRST = straight_leg(1, START)
SECOND = straight_leg(2, FIRST.path.end)
PLAN = Plan((FIRST, SECOND))


class Rig(MissionRig):
    """The car is truly where its odometry says, but for `push`."""

    def __init__(self, arena=ARENA, **changes):
        changes = {
            k.replace("__", ".") if "__" in k else f"task1.{k}": v for k, v in changes.items()
        }
        settings = changed(Settings(), {"perception.range_m": 0.8, **changes})
        super().__init__(Task1(settings), CAR_BEATS)
        self.push = Pose()
        self.bus.publish(topics.PLANNER_HEALTH, Health(True))
        self.bus.publish(topics.ARENA, arena)

    @property
    def state(self):
        return self.said[topics.TASK1_STATE][-1]

    @property
    def result(self):
        return self.said[topics.RESULT][-1]

    @property
    def asked(self):
        return self.said[PLAN_TOUR.request][-1].value

    @property
    def reasons(self):
        return [verdict.reason for verdict in self.said[topics.OBSERVATION_DEBUG]]

    @property
    def truth(self):
        return START.compose(self.odometry).compose(self.push)

    def start(self, plan=PLAN):
        self.press_start()
        self.answer(PLAN_TOUR, plan)
        return self

    def progress(self, driven_m):
        """Be that far from the start, and have the controller say so."""
        self.odometry = Pose(driven_m)
        self.wait(0.15)
        left_m = self.goal.value.path.end.y - START.y - driven_m
        feedback = Call(self.goal.id, PathFeedback(MotionProgress(left_m, 0.0)))
        self.bus.publish(FOLLOW_PATH.feedback, feedback)

    def arrive(self):
        self.progress(self.goal.value.path.end.y - START.y)
        self.end_drive()

    def show(self, cards, frames=2, age_s=0.0):
        for _ in range(frames):
            self.wait(0.05)
            frame = Detections(self.bus.now_s - age_s, LENS, tuple(cards))
            self.bus.publish(topics.DETECTIONS, frame)

    def confirm(self, obstacle):
        """Returns the request for its photographs."""
        self.show([card_on(obstacle, Face.S, self.truth)])
        return self.said[topics.PHOTOGRAPH][-1]

    def photograph(self, wanted):
        seen = Observation(wanted.run, wanted.look, wanted.card.symbol, 0.9, b"raw", b"marked")
        self.bus.publish(topics.OBSERVATION, seen)

    def see(self, obstacle):
        self.photograph(self.confirm(obstacle))

    def read(self, obstacle):
        self.see(obstacle)
        self.bus.publish(photos.SAVED, photos.Saved("photo.jpg"))
