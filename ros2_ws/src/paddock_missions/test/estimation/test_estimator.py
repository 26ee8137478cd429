"""The estimator on a car whose true motion, boxes and echoes the test works out for itself."""

import math
from dataclasses import astuple, replace
from functools import cache
from itertools import cycle, islice

import numpy as np
import pytest
from staged_cards import LENS, LEVEL, Lens, card_at, cards_in_sight

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.layout import Arena, Face, Obstacle
from paddock_core.arena.task2 import HOME
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import Odometry, Range, StampedPose, Velocity
from paddock_core.vision import Box, Detection, Detections
from paddock_missions.estimation.estimator import Estimator
from paddock_missions.estimation.landmarks import arena_landmarks, course_landmarks

STEP_S, SPEED_MPS = 0.025, 0.4
START = Pose(0.65, 0.65, 0.0)
CELLS = (17, 5), (18, 11), (15, 17), (9, 18), (3, 16), (1, 9), (4, 2), (11, 1)
RING = tuple(Obstacle(n, *cell, list(Face)[n % 4]) for n, cell in enumerate(CELLS, 1))
# A lap has two straights and two half circles. These are its curvatures, for 0.1 s each.
LAP = 2 * ([0.0] * 18 + [math.pi / (27 * 0.1 * SPEED_MPS)] * 27)


class Drive:
    """`gyro` is the reading over the truth, and `wheels` the true diameter over the believed."""

    def __init__(self, landmarks, start, error=None, gyro=1.0, wheels=1.0):
        self.truth, self._odometry = start.compose(error or Pose()), Pose(3.0, -2.0, 1.0)
        self.now_s, self._gyro, self._wheels, self._history = 10.0, gyro, wheels, PoseHistory()
        self._history.add(StampedPose(self.now_s, self._odometry))
        self.estimator = Estimator(Settings(), landmarks, start, self._history)
        self.roll(0.2, 0.0)

    def roll(self, seconds, speed_mps, curvature=0.0):
        for _ in range(round(seconds / STEP_S)):
            length_m, turn = speed_mps * STEP_S, speed_mps * STEP_S * curvature
            read_m, read_turn = length_m / self._wheels, turn * self._gyro
            self.truth = _stepped(self.truth, length_m, turn)
            self._odometry = _stepped(self._odometry, read_m, read_turn)
            self.now_s += STEP_S
            self._history.add(StampedPose(self.now_s, self._odometry))
            velocity = Velocity(read_m / STEP_S, read_turn / STEP_S)
            self.estimator.move(Odometry(self.now_s, self._odometry, velocity))

    def show(self, cards, lens=LENS):
        return self.estimator.see(Detections(self.now_s, lens, tuple(filter(None, cards))))

    def hear(self, *ranges_m):
        for range_m in ranges_m:
            self.roll(0.05, 0.0)
            self.estimator.hear(Range(self.now_s, range_m))

    @property
    def error_m(self):
        return self.estimator.pose.distance_to(self.truth)


def _stepped(pose, length_m, turn):
    heading = pose.yaw + turn / 2
    x, y = pose.x + length_m * math.cos(heading), pose.y + length_m * math.sin(heading)
    return Pose(x, y, wrap_angle(pose.yaw + turn))


def in_the_ring(**errors):
    return Drive(arena_landmarks(Arena(RING), Settings()), START, **errors)


def lap(drive, laps, lens=LEVEL, shifts=None, seed=0, extra=()):
    """Each edge of a box has a pixel of noise, and a tenth of the cards are missed."""
    rng = np.random.default_rng(seed)
    for curvature in islice(cycle(LAP), round(laps * len(LAP))):
        drive.roll(0.1, SPEED_MPS, curvature)
        cards = cards_in_sight(RING, drive.truth, lens, shifts)
        noisy = [
            replace(card, box=Box(*(astuple(card.box) + rng.standard_normal(4)).tolist()))
            for card in cards
            if rng.random() > 0.1 and 0 < card.box.left < card.box.right < 640
        ]
        drive.show([*noisy, *extra])
    return drive


@cache
def rough_drive(seed):
    """With every error drawn from the rough world's range. Also returns the true values."""
    rng = np.random.default_rng(seed)

    def within(*bounds):
        return rng.uniform(np.negative(bounds), bounds).tolist()

    gyro, wheels, pitch, yaw, roll, left_m = within(0.02, 0.03, 12, 3, 3, 0.015)
    lens = Lens(pitch_deg=pitch, yaw_deg=yaw, roll_deg=roll, left_m=left_m)
    shifts = {obstacle.id: within(0.014, 0.014) for obstacle in RING}
    error = Pose(*within(0.02, 0.02, math.radians(5)))
    drive = in_the_ring(error=error, gyro=1 + gyro, wheels=1 + wheels)
    true = {
        "vehicle.gyro_scale": 1 + gyro,
        "vehicle.wheel_scale": 1 + wheels,
        "camera.tilt_deg": pitch,
        "camera.yaw_deg": yaw,
        "camera.roll_deg": roll,
        "camera.left_m": left_m,
    }
    return lap(drive, 1.5, lens, shifts, seed), true, shifts


SEEDS = range(10)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_finds_planted_errors(seed):
    drive, true, _ = rough_drive(seed)
    estimate = drive.estimator.estimate()
    for setting, within in {
        "vehicle.gyro_scale": 0.002,
        "vehicle.wheel_scale": 0.015,
        "camera.tilt_deg": 0.5,
        "camera.yaw_deg": 1.0,
        "camera.roll_deg": 0.5,
    }.items():
        assert estimate.learnt(setting).value == pytest.approx(true[setting], abs=within), setting
    assert drive.error_m < 0.02
    assert abs(wrap_angle(estimate.pose.yaw - drive.truth.yaw)) < math.radians(1)
    assert estimate.pushed_m == 0


def test_its_stated_deviations_cover_its_errors():
    deviations = []
    for drive, true, shifts in map(rough_drive, SEEDS):
        estimate, truth = drive.estimator.estimate(), drive.truth
        own = [(estimate.learnt(n).value - v) / estimate.learnt(n).sd for n, v in true.items()]
        own += (np.subtract(estimate.pose.point, truth.point) / estimate.place_sd_m).tolist()
        own.append(wrap_angle(estimate.pose.yaw - truth.yaw) / estimate.heading_sd_rad)
        for block, obstacle in zip(estimate.blocks, RING, strict=True):
            true_place = truth.to_local(*np.add(obstacle.centre, shifts[obstacle.id]))
            place = estimate.pose.to_local(*block.pose.point)
            own += (np.subtract(place, true_place) / block.sd_m).tolist()
        deviations += own
    assert np.abs(deviations).max() < 3.5
    # Neither too sure, nor so doubtful as to say nothing.
    assert 0.25 < np.sqrt(np.mean(np.square(deviations))) < 1.2


def test_with_nothing_in_sight_it_follows_odometry_and_grows_less_sure():
    drive = in_the_ring()
    before = drive.estimator.estimate()
    drive.roll(3.5, SPEED_MPS, 2.2)
    after = drive.estimator.estimate()
    assert drive.error_m < 1e-9
    assert after.place_sd_m > 2 * before.place_sd_m
    assert after.heading_sd_rad > before.heading_sd_rad


def test_a_stray_card_changes_nothing():
    plain, strayed = (lap(in_the_ring(), 0.5) for _ in range(2))
    for _ in range(10):
        assert strayed.show([Detection(30, 0.99, Box(40, 330, 140, 430))]) == []
    assert strayed.estimator.estimate() == plain.estimator.estimate()


def test_a_flood_of_small_cards_does_not_crowd_the_near_ones_out():
    places = np.random.default_rng(0).uniform((5, 300), (600, 440), (2000, 2)).tolist()
    flood = [Detection(30, 0.9, Box(x, y, x + 12, y + 12)) for x, y in places]
    drive = lap(in_the_ring(error=Pose(0.02, 0.02, 0.05)), 0.3, extra=flood)
    assert drive.error_m < 0.02


@pytest.mark.parametrize("field", ["fx", "fy", "cx", "cy"])
@pytest.mark.parametrize("value", [0.0, -500.0, math.nan, math.inf])
def test_a_lens_that_makes_no_sense_places_nothing(field, value):
    drive = in_the_ring()
    before, cards = drive.estimator.estimate(), cards_in_sight(RING, drive.truth)
    assert cards
    if field[0] == "f" or value:
        assert drive.show(cards, replace(LENS, **{field: value})) == []
    assert drive.show(cards, replace(LENS, width=0, height=0)) == []
    assert drive.estimator.estimate() == before


@pytest.mark.parametrize("push", [Pose(0.0, 0.1), Pose(0.0, -0.1), Pose(-0.08, 0.0)])
def test_a_push_is_concluded_and_undone(push):
    drive = lap(in_the_ring(), 1.0)
    assert drive.estimator.estimate().pushed_m == 0
    drive.truth = drive.truth.compose(push)
    lap(drive, 0.3)
    assert drive.estimator.estimate().pushed_m == pytest.approx(math.hypot(*push.point), abs=0.03)
    assert drive.error_m < 0.02


def test_frames_from_one_spot_do_not_add_up_to_a_certainty():
    drive = in_the_ring()
    cards = cards_in_sight(RING, drive.truth)
    for _ in range(200):
        drive.roll(0.1, 0.0)
        drive.show(cards)
    estimate = drive.estimator.estimate()
    assert estimate.place_sd_m > 0.008
    assert estimate.heading_sd_rad > math.radians(0.8)


NEAR_M = 1.3
ECHO_M = NEAR_M - HOME.y - 0.18


def near_m(drive):
    (_, y, _), (_, sd_m, _) = drive.estimator.body(1)
    return y - 0.05, sd_m


def test_echoes_place_an_obstacle():
    drive = Drive(course_landmarks(), HOME)
    drive.hear(*[ECHO_M] * 4)
    assert near_m(drive) == pytest.approx((NEAR_M, 0.02), abs=0.01)


@pytest.mark.parametrize("spike_m", [0.7, 2.5, 0.0, -1.0, math.nan, math.inf, None])
def test_a_spike_does_not_spoil_an_unplaced_obstacle(spike_m):
    drive = Drive(course_landmarks(), HOME)
    before = near_m(drive)
    drive.hear(spike_m, ECHO_M, spike_m)
    assert near_m(drive) == before
    drive.hear(*[ECHO_M] * 3)
    assert near_m(drive)[0] == pytest.approx(NEAR_M, abs=0.01)


def test_an_echo_from_something_else_does_not_spoil_an_unplaced_obstacle():
    drive = Drive(course_landmarks(), HOME)
    drive.hear(*[0.8] * 6)
    for _ in range(5):
        drive.hear(ECHO_M, ECHO_M)
        matches = drive.show([card_at(Pose(0.0, NEAR_M, -math.pi / 2), 38, drive.truth)])
    assert [match.obstacle for match in matches] == [1]
    assert near_m(drive)[0] == pytest.approx(NEAR_M, abs=0.01)
    assert drive.error_m < 0.01


def test_bullseyes_give_the_length_of_the_second_obstacle():
    drive, south = Drive(course_landmarks(), HOME), -math.pi / 2
    cards = [(0.0, 0.7, 38), (-0.35, 1.6, BULLSEYE), (0.35, 1.6, BULLSEYE)]
    for _ in range(10):
        drive.roll(0.1, SPEED_MPS)
        drive.show(card_at(Pose(x, y, south), symbol, drive.truth) for x, y, symbol in cards)
    (_, _, length_m), (_, _, sd_m) = drive.estimator.body(2)
    assert abs(length_m - 0.8) < min(0.03, 3 * sd_m)
