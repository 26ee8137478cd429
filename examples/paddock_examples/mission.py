"""A mission: drive one lap round a block, and stop where you began.

paddock sim lap
paddock sweep lap --seeds 20
paddock launch mission task:=lap     # on the car
"""

import math
from itertools import pairwise

from paddock_core.blocks import Block
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.mission import Outcome
from paddock_core.motion import MotionResult, MotionStatus
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_missions.score import Evidence, Score
from paddock_missions.simple import SimpleMission
from paddock_missions.spec import MissionSpec
from paddock_missions.stage import Stage

STRAIGHT_M, RADIUS_M = 1.0, 0.5
HOME_WITHIN_M = 0.1


class Lap(SimpleMission):
    """The base class answers START and RESET, and ends the run on a stop or a dead node."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("lap", settings, limit_s=60.0)

    def begin(self) -> None:
        half = Arc(STRAIGHT_M), Arc(math.pi * RADIUS_M, curvature=1 / RADIUS_M)
        self.motion.drive(DrivePath(Pose(), half * 2))

    def on_drive_end(self, result: MotionResult) -> None:
        if result.status is MotionStatus.SUCCEEDED:
            self.finish(Outcome.COMPLETE, "back at the start")
        else:
            self.finish(Outcome.FAILED, f"the drive ended as {result.status.value}")


class Oval(Stage):
    """What the simulator sets up. The car starts at the origin, facing along x."""

    name = "the oval"
    blocks = (Block((0.0, 0.4, STRAIGHT_M, 0.6), height_m=0.15, name="the infield"),)


def score(stage: Oval, run: Evidence) -> Score:
    """Judges the true path, which the mission never sees. Paddock adds any touch by itself."""
    west, south, east, north = stage.blocks[0].bounds
    bearings = [math.atan2(p.y - (south + north) / 2, p.x - (west + east) / 2) for p in run.track]
    laps = sum(wrap_angle(after - before) for before, after in pairwise(bearings)) / math.tau
    gap_m = run.track[-1].distance_to(run.track[0]) if run.track else 0.0

    blemishes = []
    if round(laps) != 1:
        blemishes.append(f"it drove {laps:.1f} laps")
    if gap_m > HOME_WITHIN_M:
        blemishes.append(f"it stopped {gap_m:.2f} m from its start")
    return Score(
        blemishes=blemishes,
        headline=f"{gap_m * 100:.1f} cm from the start",
        details={"laps": round(laps, 2), "gap_m": round(gap_m, 3)},
    )


SPEC = MissionSpec(summary="Drive one lap round a block.", mission=Lap, stage=Oval, scorer=score)
