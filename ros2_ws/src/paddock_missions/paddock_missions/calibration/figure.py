"""The figure that a car drives to be calibrated, and the room that it needs.

Each part ends by odometry, and straights are steered by it, so the figure keeps its shape whatever
the steering's errors. A vehicle reverses only in the arena, over ground that it has just driven.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from paddock_core.camera_mount import CameraMount
from paddock_core.errors import InputError
from paddock_core.geometry import Point, Pose, clamp
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Odometry, StampedPose, Velocity
from paddock_core.vision import Detections
from paddock_missions.estimation import readings

BLOCK_AHEAD_M = 1.3
"""From the front bumper to the block, with the tail `TAIL_GAP_M` inside the arena's edge."""
TAIL_GAP_M = 0.1
BLOCK_RANGE_M = 1.1, 1.55
NOT_AS_TOLD = "the car did not drive and turn as told; run `paddock doctor --wheels-up`"

_LONGEST_CAR_M = 0.4
_ARENA_AHEAD_M, _ARENA_SIDE_M = 1.85, 0.95
# In the arena, along the line from the start to the block.
_SEARCH_M, _WEAVE_TO_M, _CIRCLES_AT_M, _BLIND_DASH_M = 0.6, 0.25, 0.47, 0.68
_NEAR_GAP_M, _DASH_GAP_M = 0.34, 0.62
_OFF_AXIS_RAD, _ASKEW_RAD = math.radians(16), math.radians(60)
_SIGHTINGS = 5
_WIDER = 1.3
"""Room is left for turns that are this much wider than the settings say."""
_OVERSHOOT_RAD = math.radians(10)
_STEADY_S, _ARENA_STEADY_S, _LOOK_S = 1.8, 0.5, 0.6
_DAMPING = 0.8


@dataclass(frozen=True, slots=True, kw_only=True)
class Room:
    """From the rear axle at the start."""

    ahead_m: float
    side_m: float


def suits_arena(vehicle: Vehicle) -> bool:
    return vehicle.length_m <= _LONGEST_CAR_M


def reaches_top_speed_in_arena(vehicle: Vehicle) -> bool:
    return _dash_m(vehicle, _ARENA_STEADY_S) <= _BLIND_DASH_M


def room_for(vehicle: Vehicle, in_arena: bool) -> Room:
    radius_m = _WIDER * vehicle.min_radius_m
    swept_m = math.hypot(radius_m + vehicle.width_m / 2, vehicle.nose_m)
    if in_arena:
        return Room(ahead_m=_ARENA_AHEAD_M, side_m=max(_ARENA_SIDE_M, radius_m + swept_m))
    ahead_m = _weave_end_m(vehicle) + radius_m + swept_m
    return Room(ahead_m=ahead_m, side_m=radius_m + swept_m + vehicle.width_m / 2)


def describe_room(vehicle: Vehicle, in_arena: bool) -> str:
    room = room_for(vehicle, in_arena)
    needs = f"The car needs {room.ahead_m:.1f} m ahead and {room.side_m + 0.05:.1f} m on each side."
    if not in_arena:
        return needs
    return (
        f"Put the car at the middle of an edge of the arena, with its tail {TAIL_GAP_M * 100:g} cm "
        f"inside, and a block with a card {BLOCK_AHEAD_M:g} m ahead of its bumper. {needs} "
        "It also reverses."
    )


def _dash_m(vehicle: Vehicle, steady_s: float = _STEADY_S) -> float:
    return vehicle.top_speed_mps * (vehicle.top_speed_mps / vehicle.accel_mps2 / 2 + steady_s)


def _weave_end_m(vehicle: Vehicle) -> float:
    braking_m = vehicle.top_speed_mps**2 / (2 * vehicle.brake_mps2)
    return _dash_m(vehicle) + braking_m + 2 * vehicle.min_radius_m


class Figure:
    """`commands` gives one for each tick, and raises `InputError` if the drive cannot go on."""

    def __init__(self, settings: Settings, in_arena: bool, needs_block: bool) -> None:
        self._settings, self._vehicle = settings, settings.vehicle
        self._in_arena, self._needs_block = in_arena, needs_block
        self._room, self._mount = room_for(self._vehicle, in_arena), CameraMount.of(settings)
        self._slow_mps = 0.8 * self._vehicle.speed_limit_mps(self._vehicle.max_curvature)
        self._tick_s = 1 / settings.serial.rate_hz
        self._history = PoseHistory()
        self._start: Pose | None = None
        self._pose = self._line = Pose()
        self._driven_m = self._turned_rad = 0.0
        self._straight_m = self._pulled_rad = 0.0
        self._sightings = deque[Point](maxlen=_SIGHTINGS)
        self._aiming = in_arena
        self.block: Point | None = None
        """Roughly where its card is, from the start."""

    def move(self, odometry: Odometry) -> None:
        self._start = self._start or odometry.pose
        pose = odometry.pose.relative_to(self._start)
        step, self._pose = pose.relative_to(self._pose), pose
        self._driven_m += step.x
        self._turned_rad += step.yaw
        if self._aiming:
            self._history.add(StampedPose(odometry.stamp_s, pose))

    def see(self, frame: Detections) -> None:
        least = self._settings.perception.confidence
        boxes = [c.box for c in frame.cards if c.confidence >= least and c.box.height > 0]
        if not (self._aiming and boxes and (pose := self._history.at(frame.stamp_s))):
            return
        box = max(boxes, key=lambda box: box.height)
        depth_m = readings.depth_m(box, frame.lens)
        left_m = depth_m * readings.slope(box, frame.lens)
        self._sightings.append(self._mount.in_plan(pose).to_parent(depth_m, left_m))
        if len(self._sightings) == _SIGHTINGS:
            x, y = map(median, zip(*self._sightings, strict=True))
            self.block, self._line = (x, y), Pose(yaw=math.atan2(y, x))

    def commands(self) -> Iterator[Velocity]:
        watched_m, waited_s = self._driven_m, 0.0
        for command in self._arena() if self._in_arena else self._open_ground():
            waited_s += self._tick_s
            if not command.speed_mps or abs(self._driven_m - watched_m) > 0.01:
                watched_m, waited_s = self._driven_m, 0.0
            if waited_s > self._settings.tracker.stalled_after_s:
                raise InputError("the encoders saw no motion; check the motors and the battery")
            self._check_room()
            yield command

    def _arena(self) -> Iterator[Velocity]:
        slow_mps = self._slow_mps
        yield from self._approach()
        self._aiming = False
        yield from self._straight(-slow_mps, 0.05)
        dash_m = self._short_of_block_m(_DASH_GAP_M) if self.block else _BLIND_DASH_M
        yield from self._straight(self._vehicle.top_speed_mps, dash_m)
        yield from self._straight(-slow_mps, _WEAVE_TO_M, weave=0.6)
        yield from self._straight(slow_mps, _CIRCLES_AT_M)
        yield from self._circles()

    def _open_ground(self) -> Iterator[Velocity]:
        vehicle = self._vehicle
        yield from self._straight(vehicle.top_speed_mps, _dash_m(vehicle))
        yield from self._straight(self._slow_mps, _weave_end_m(vehicle), weave=0.4)
        yield from self._circles()

    def _approach(self) -> Iterator[Velocity]:
        for command in self._follow_line(self._slow_mps, 0.0):
            if self.block:
                self._check_block(self.block)
            if self._here.x >= (self._short_of_block_m(_NEAR_GAP_M) if self.block else _SEARCH_M):
                break
            yield command
        if self._needs_block and not self.block:
            raise InputError(
                f"the camera saw no card. Put a block {BLOCK_AHEAD_M:g} m ahead of the bumper, "
                "with a card at the top of the face that looks at the car"
            )
        yield from self._rest()

    def _straight(self, speed_mps: float, until_m: float, weave: float = 0.0) -> Iterator[Velocity]:
        for command in self._follow_line(speed_mps, weave):
            if (self._here.x - until_m) * speed_mps >= 0:
                break
            yield command
        yield from self._rest()

    def _follow_line(self, speed_mps: float, weave: float) -> Iterator[Velocity]:
        """Endless. `weave` is the share of full lock that is added to each side in turn."""
        vehicle, gear = self._vehicle, math.copysign(1, speed_mps)
        lock = vehicle.max_curvature
        settling_m = max(vehicle.min_radius_m, 2.5 * vehicle.steer_time_s * abs(speed_mps))
        # The first swing is half as long, so that the weave is about the line.
        swings = 0.5
        while True:
            here, driven_m, turned_rad = self._here, self._driven_m, self._turned_rad
            if abs(here.yaw) > _ASKEW_RAD:
                raise InputError(NOT_AS_TOLD)
            pull = self._pulled_rad / (self._straight_m + vehicle.min_radius_m)
            back = -(here.y / settling_m + 2 * _DAMPING * gear * here.yaw) / settling_m
            swings += self._tick_s / (2 * vehicle.steer_time_s)
            curvature = clamp(back - pull + weave * lock * (-1) ** int(swings), -lock, lock)
            yield Velocity(speed_mps, speed_mps * curvature)
            step_m = abs(self._driven_m - driven_m)
            self._straight_m += step_m
            self._pulled_rad += gear * (self._turned_rad - turned_rad) - curvature * step_m

    def _circles(self) -> Iterator[Velocity]:
        """A lap each way. Each goes a little too far, so the block shows to one side."""
        for side, until_rad in (1, math.tau + _OVERSHOOT_RAD), (-1, -_OVERSHOOT_RAD):
            curvature, crawl_mps = side * self._vehicle.max_curvature, self._slow_mps / 6
            # The board steers only while it drives.
            for _ in range(round(2 * self._vehicle.steer_time_s / self._tick_s)):
                yield Velocity(crawl_mps, crawl_mps * curvature)
            while side * (self._turned_rad - self._line.yaw - until_rad) < 0:
                yield Velocity(self._slow_mps, self._slow_mps * curvature)
            yield from self._rest()

    def _rest(self) -> Iterator[Velocity]:
        rested_s = 0.0
        while rested_s < _LOOK_S - self._tick_s / 2:
            driven_m = self._driven_m
            yield Velocity()
            rolling = abs(self._driven_m - driven_m) > self._slow_mps * self._tick_s / 2
            rested_s += 0.0 if rolling else self._tick_s

    @property
    def _here(self) -> Pose:
        return self._pose.relative_to(self._line)

    def _short_of_block_m(self, gap_m: float) -> float:
        return math.hypot(*self.block or ()) - self._vehicle.nose_m - gap_m

    def _check_block(self, block: Point) -> None:
        gap_m, (least_m, most_m) = self._short_of_block_m(0.0), BLOCK_RANGE_M
        if abs(self._line.yaw) > _OFF_AXIS_RAD:
            raise InputError(
                f"the block seems to be {abs(block[1]):.2f} m to the "
                f"{'left' if block[1] > 0 else 'right'}. Point the car at it, and check "
                "camera.rotate_deg with `paddock doctor --only camera`"
            )
        # From afar, a card's size gives its distance only to a tenth.
        slack_m = 0.12 * self._pose.distance_to(Pose(*block))
        if not least_m - slack_m <= gap_m <= most_m + slack_m:
            raise InputError(
                f"the block seems to be {gap_m:.2f} m from where the bumper started; put it "
                f"{BLOCK_AHEAD_M:g} m ahead, and take other cards out of sight"
            )

    def _check_room(self) -> None:
        vehicle, room = self._vehicle, self._room
        corners = vehicle.corners(self._here)
        behind_m = vehicle.tail_m + max(TAIL_GAP_M, room.side_m - _ARENA_SIDE_M)
        if not all(-behind_m <= x <= room.ahead_m for x, _ in corners):
            raise InputError(NOT_AS_TOLD)
        if any(abs(y) > room.side_m for _, y in corners):
            raise InputError(
                f"the car turns too widely for {room.side_m:.2f} m on each side. If its steering "
                "works, raise vehicle.min_radius_m, and give it the room that is then asked for"
            )
