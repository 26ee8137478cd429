"""Estimates the car's pose, its sensors' errors and the blocks' places, and which card is where.

It is a bank of extended Kalman filters, one for each rival account of which card was on which
face. The car drives by the likeliest, and a symbol is sure only when the near rivals agree on it.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

import numpy as np

from paddock_core.arena.cards import BULLSEYE, CARD_SIDE_M
from paddock_core.arena.estimate import Estimate, Learnt, PlacedBlock
from paddock_core.arena.layout import Face
from paddock_core.geometry import Pose, wrap_angle
from paddock_core.pose_history import PoseHistory
from paddock_core.settings import Settings
from paddock_core.signals import Odometry, Range, StampedPose, Velocity
from paddock_core.vehicle_model import Triple
from paddock_core.vision import Box, Detection, Detections, Intrinsics
from paddock_missions.estimation import priors, readings
from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels import cards, echoes, kalman, models
from paddock_missions.estimation.landmarks import Landmarks, course_landmarks

_RIVAL = 13.0
"""A hypothesis counts until it is this far behind. One push to a neighbour costs about 9."""
_STEP_M = 0.03
# Frames from one spot share their errors, so all but the first few count for less.
_SPOT_M, _SPOT_FRAMES = 0.015, 3
_STEADY_RPS = 0.6
_ECHO_M, _ECHO_AGE_S, _ECHOES_AGREE_M = 0.005, 0.01, 0.03
_FARTHEST_M = 4.0
_BALLOTS = {
    a.TURNED_AWAY: "the face is turned too far away",
    a.HIDDEN: "another obstacle hides part of the card",
    a.REFUSED: "the car is too far from the view",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """A whole card in a frame, with the car's motion. `smear` is a share of the card's side."""

    detection: Detection
    depth_m: float
    bearing_rad: float
    smear: float
    velocity: Velocity


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    """The reading in a `row` of the last frame, on a face where a `bullseye` is expected or not.

    Unless there is an `objection`, it has voted, and its symbol leads with `votes`.
    """

    reading: Reading
    row: int
    obstacle: int
    face: Face
    bullseye: bool
    objection: str
    votes: int
    dissent: int


class Estimator:
    """The car is at `start` at the newest pose of `odometry`, which the caller keeps up."""

    def __init__(
        self, settings: Settings, landmarks: Landmarks, start: Pose, odometry: PoseHistory
    ) -> None:
        self._settings, self._bodies, self._history = settings, landmarks.bodies, odometry
        self._bank = priors.bank_of(landmarks, settings, start)
        self._world = priors.world_of(landmarks, settings, self._bank.means[0])
        self._work = priors.scratch_for(self._bank.means.shape[1])
        self._spots = [(body.obstacle, spot.face) for body in self._bodies for spot in body.spots]
        self._all_open = np.ones(len(self._spots), np.bool_)
        self._best = 0
        self._latest = odometry.latest or StampedPose(0.0, Pose())
        self._stepped, self._flung = self._latest.pose, 0.0
        self._spot, self._spot_frames = self._stepped, 0
        self._last_echo: tuple[Pose, float] | None = None
        self.map_to_odom = start.compose(self._stepped.inverse())

    @property
    def pose(self) -> Pose:
        return self.map_to_odom.compose(self._latest.pose)

    @property
    def misfit(self) -> tuple[float, int]:
        """The mean squared surprise of the numbers used, which should be under 1, and how many."""
        squares, count = self._bank.misfits[self._best].tolist()
        return squares / max(count, 1), int(count)

    @property
    def pushed_m(self) -> float:
        return float(self._bank.pushed_m[self._best])

    def move(self, odometry: Odometry) -> None:
        speed_mps, rate_rps = odometry.velocity.speed_mps, odometry.velocity.yaw_rate_rps
        self._flung += speed_mps * rate_rps * self._latest.pose.distance_to(odometry.pose)
        self._latest = StampedPose(odometry.stamp_s, odometry.pose)
        if self._stepped.distance_to(odometry.pose) >= _STEP_M:
            step = odometry.pose.relative_to(self._stepped)
            kalman.drive(self._bank, step.x, step.y, step.yaw, self._flung)
            self._stepped, self._flung = odometry.pose, 0.0
            self._follow(self._best)

    def relocate(self, pose: Pose) -> None:
        """Other sensors have shown that the car is at `pose` now."""
        stepped = pose.compose(self._stepped.relative_to(self._latest.pose))
        self._bank.means[:, : a.YAW + 1] = stepped.x, stepped.y, stepped.yaw
        self._follow(self._best)

    def hear(self, echo: Range) -> None:
        """Only an echo that the one before it bears out is used: the sensor has spikes."""
        earlier, self._last_echo = self._last_echo, None
        range_m = echo.distance_m
        if range_m is None or not 0 < range_m < _FARTHEST_M:
            return
        if (moved := self._motion(echo.stamp_s - _ECHO_AGE_S)) is None:
            return
        pose, velocity, motion = moved
        self._last_echo = pose, range_m
        if earlier and (
            abs(earlier[1] - earlier[0].to_local(*pose.point)[0] - range_m) < _ECHOES_AGREE_M
        ):
            vehicle = self._settings.vehicle
            sd_m = math.hypot(_ECHO_M, velocity.speed_mps * _ECHO_AGE_S)
            heard = range_m, sd_m, vehicle.nose_m, math.radians(vehicle.ultrasonic_cone_deg / 2)
            self._follow(echoes.hear(self._world, self._bank, self._work, motion, heard))

    def see(
        self,
        frame: Detections,
        objection: Callable[[Reading], str] = lambda _: "",
        voters: Collection[int] | None = None,
        farthest_m: float = _FARTHEST_M,
    ) -> list[Match] | None:
        """The cards that lie on faces, or None if there is no odometry at the frame's stamp.

        A reading with an `objection` places the car but gets no vote, nor does one on an obstacle
        that is not among the `voters`.
        """
        if (moved := self._motion(frame.stamp_s)) is None:
            return None
        (pose, velocity, motion), lens, perception = moved, frame.lens, self._settings.perception
        sure, all_used = readings.usable(frame, perception.confidence, farthest_m)
        if not sure:
            return []
        doubt = self._repetition(pose)
        taken, rows = [], []
        for card in sure:
            box = card.box
            sweeping = readings.sweep_rps(
                box, lens, velocity, self._settings.vehicle.camera_ahead_m
            )
            smear = sweeping * perception.exposure_s * lens.fx / box.height
            values, sds = readings.measurement(box, lens, velocity, sweeping, smear)
            reading = Reading(
                detection=card,
                depth_m=values[0],
                bearing_rad=math.atan(values[1]),
                smear=smear,
                velocity=velocity,
            )
            taken.append((reading, objection(reading) or _flaw(reading, frame, perception.smear)))
            rows.append((*values, *(doubt * sd for sd in sds), card.symbol, not taken[-1][1]))
        # A card that does not show counts only in a sharp frame of which all has been used.
        plain = all_used and abs(velocity.yaw_rate_rps) < _STEADY_RPS
        field = plain * lens.width / 2 / lens.fx, lens.height / 2 / lens.fy
        allowed = self._all_open
        if voters is not None:
            allowed = np.array([obstacle in voters for obstacle, _ in self._spots], np.bool_)
        table = np.array(rows, np.float64)
        self._follow(cards.see(self._world, self._bank, self._work, motion, table, allowed, field))
        faces = self._bank.faces[self._best].tolist()
        return [self._match(row, *each) for row, each in enumerate(taken) if faces[row] >= 0]

    def rival_of(self, match: Match) -> tuple[int, Face] | None:
        """Another obstacle's face, on which a near rival has the symbol that was read."""
        symbol, bank = match.reading.detection.symbol, self._bank
        own, near = [number == match.obstacle for number, _ in self._spots], bank.weights > -_RIVAL
        if symbol == BULLSEYE:
            faces = bank.faces[near, match.row].tolist()
            return next((self._spots[int(f)] for f in faces if f >= 0 and not own[f]), None)
        # A push and a wrong layout would be two faults at once.
        credible = (self._world.cards[:, a.IS_BULLSEYE] != 1) | np.array(own) | match.bullseye
        for symbols in bank.tallies[near, :, a.SYMBOL]:
            places = np.flatnonzero((symbols == symbol) & credible).tolist()
            if places and not any(own[place] for place in places):
                return self._spots[int(places[0])]
        return None

    def sightings(self, obstacle: int, bullseye: bool) -> int:
        """How often the bullseyes of an obstacle have been seen, or its other cards."""
        counts = self._bank.tallies[self._best, :, a.SIGHTINGS].tolist()
        kinds = self._world.cards[:, a.IS_BULLSEYE].tolist()
        rows = zip(self._spots, counts, kinds, strict=True)
        return sum(n for spot, n, kind in rows if spot[0] == obstacle and kind == bullseye)

    def expected_box(self, obstacle: int, face: Face, lens: Intrinsics) -> Box:
        """Where a card should show now. It may be outside the picture."""
        state, card = self._bank.means[self._best], self._spots.index((obstacle, face))
        place = models.card_at(self._world, card, state, models.first_state(self._world, card))
        eye = self.eye(self._latest.stamp_s)
        seen = models.seen_from((eye.x, eye.y, eye.yaw), place)
        depth_m, leftward, upward, aspect = map(float, models.reading_of(self._world, state, seen))
        column, row = lens.cx - lens.fx * leftward, lens.cy - lens.fy * upward
        half = lens.fy * CARD_SIDE_M / depth_m / 2
        return Box(column - half * aspect, row - half, column + half * aspect, row + half)

    def eye(self, stamp_s: float) -> Pose:
        """The camera's place and heading at that time, or else now, seen from above."""
        state = self._bank.means[self._best]
        car = self.map_to_odom.compose(self._history.at(stamp_s) or self._latest.pose)
        return car.compose(Pose(*state[[a.AHEAD, a.LEFT, a.PAN]].tolist()))

    def body(self, obstacle: int) -> tuple[Triple, Triple]:
        """An obstacle's x, y and length, and their deviations on the map."""
        number = [body.obstacle for body in self._bodies].index(obstacle)
        first = a.CAR_STATES + a.BODY_STATES * number
        own = slice(first, first + a.BODY_STATES)
        x, y, _, length_m = self._bank.means[self._best, own].tolist()
        variances = self._bank.covariances[self._best].diagonal()[own].tolist()
        x_sd, y_sd, _, length_sd = map(math.sqrt, variances)
        return (x, y, length_m), (x_sd, y_sd, length_sd)

    def blocks(self) -> tuple[PlacedBlock, ...]:
        state, covariance = self._bank.means[self._best], self._bank.covariances[self._best]
        x, y, turn, length = state[a.CAR_STATES :].reshape(-1, a.BODY_STATES).T
        # The error of a block's place, less the one that the car's own pose gives it.
        slopes = np.zeros((2, len(x), len(state)))
        rows = np.arange(len(x))
        for axis, lever in enumerate((y - state[a.Y], state[a.X] - x)):
            slopes[axis, rows, a.BODY_X + axis + a.BODY_STATES * rows] = 1
            slopes[axis, :, axis], slopes[axis, :, a.YAW] = -1, lever
        sds = np.sqrt(((slopes @ covariance) * slopes).sum(2).max(0, initial=0.0))
        columns = np.array([x, y, turn, length, sds]).T.tolist()
        return tuple(
            PlacedBlock(body.obstacle, Pose(*row[:3]), *row[3:])
            for body, row in zip(self._bodies, columns, strict=True)
        )

    def estimate(self) -> Estimate:
        state = self._bank.means[self._best].tolist()
        sds = np.sqrt(self._bank.covariances[self._best].diagonal()[: a.CAR_STATES]).tolist()
        vehicle = self._settings.vehicle
        angles = {
            "vehicle.slip_deg": a.SLIP,
            "camera.tilt_deg": a.PITCH,
            "camera.yaw_deg": a.PAN,
            "camera.roll_deg": a.ROLL,
        }
        learnt = (
            Learnt("vehicle.gyro_scale", vehicle.gyro_scale / (1 + state[a.GYRO]), sds[a.GYRO]),
            Learnt(
                "vehicle.wheel_scale", vehicle.wheel_scale * (1 + state[a.WHEELS]), sds[a.WHEELS]
            ),
            *(Learnt(n, math.degrees(state[i]), math.degrees(sds[i])) for n, i in angles.items()),
            Learnt("camera.left_m", state[a.LEFT], sds[a.LEFT]),
        )
        place_sd_m, pushed_m = max(sds[a.X], sds[a.Y]), self.pushed_m
        stamp_s = self._latest.stamp_s
        return Estimate(stamp_s, self.pose, place_sd_m, sds[a.YAW], pushed_m, learnt, self.blocks())

    def _follow(self, best: int) -> None:
        self._best = best
        x, y, yaw = self._bank.means[best, : a.YAW + 1].tolist()
        self.map_to_odom = Pose(x, y, wrap_angle(yaw)).compose(self._stepped.inverse())

    def _motion(self, stamp_s: float) -> tuple[Pose, Velocity, a.Motion] | None:
        pose, velocity = self._history.at(stamp_s), self._history.velocity_at(stamp_s)
        if pose is None or velocity is None:
            return None
        step = pose.relative_to(self._stepped)
        return pose, velocity, (step.x, step.y, step.yaw, velocity.speed_mps, velocity.yaw_rate_rps)

    def _repetition(self, pose: Pose) -> float:
        if pose.distance_to(self._spot) > _SPOT_M:
            self._spot, self._spot_frames = pose, 0
        self._spot_frames += 1
        return 1.0 if self._spot_frames <= _SPOT_FRAMES else 2.0

    def _match(self, row: int, reading: Reading, objection: str) -> Match:
        bank, best = self._bank, self._best
        card = int(bank.faces[best, row])
        symbol, _, votes, dissent, *_ = bank.tallies[best, card].tolist()
        objection = objection or _BALLOTS.get(int(bank.ballots[best, row]), "")
        if symbol != reading.detection.symbol:
            objection = objection or f"earlier frames showed symbol {symbol}"
        obstacle, face = self._spots[card]
        return Match(
            reading=reading,
            row=row,
            obstacle=obstacle,
            face=face,
            bullseye=bool(self._world.cards[card, a.IS_BULLSEYE] == 1),
            objection=objection,
            votes=votes,
            dissent=dissent,
        )


def _flaw(reading: Reading, frame: Detections, most_smear: float) -> str:
    if readings.is_contested(reading.detection, frame):
        return "two cards fit it"
    return "the car's turn blurs the card" if reading.smear > most_smear else ""


@cache
def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    history, lens = PoseHistory(), Intrinsics.from_field_of_view(640, 480, 1.0)
    estimator = Estimator(Settings(), course_landmarks(), Pose(), history)
    for step in range(4):
        odometry = Odometry(0.1 * step, Pose(_STEP_M * step), Velocity())
        history.add(StampedPose(odometry.stamp_s, odometry.pose))
        estimator.move(odometry)
        estimator.hear(Range(odometry.stamp_s, 1 - odometry.pose.x))
    estimator.see(Detections(0.2, lens, (Detection(BULLSEYE, 1.0, Box(9.0, 9.0, 49.0, 49.0)),)))
