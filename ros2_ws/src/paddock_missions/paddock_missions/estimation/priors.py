"""Turns the settings and the landmarks into the estimator's first and only hypothesis."""

import math

import numpy as np

from paddock_core.arena.cards import CARD_SIDE_M
from paddock_core.arena.layout import OBSTACLE_HEIGHT_M, Face
from paddock_core.arena.task2 import BULLSEYE_INSET_M
from paddock_core.camera_mount import CameraMount
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels.arrays import Bank, Scratch, World
from paddock_missions.estimation.kernels.hypotheses import SLOTS
from paddock_missions.estimation.landmarks import START, Body, Landmarks, Spot
from paddock_planning.kernels.compiling import Floats

_KINDS = {False: 0, True: 1, None: -1}
_START_SDS = 2.0
_TILT_SDS, _TILT_REACH_DEG = 2.2, 15.0
"""A card that would take more tilt than both is a reflection in the floor."""
_PUSH_SHARE = 0.7
# What no setting states: a ruler's error, a frame's stamp, a detector's boxes, the lens, the air.
_UNSTATED = {
    a.AHEAD: 0.005,
    a.UP: 0.005,
    a.DELAY: 0.012,
    a.SIZE: 0.025,
    a.SHAPE: 0.035,
    a.FOCAL: 0.008,
}


def world_of(landmarks: Landmarks, settings: Settings, mean: Floats) -> World:
    states = np.eye(len(mean))
    tilt_deg = max(_TILT_SDS * settings.estimator.tilt_sd_deg, _TILT_REACH_DEG)
    limits = [(states[a.PITCH], math.radians(tilt_deg))]
    for number, body in enumerate(landmarks.bodies):
        y, length = (states[state + a.BODY_STATES * number] for state in (a.BODY_Y, a.BODY_LENGTH))
        if body.after is not None:
            y = y - states[a.BODY_Y + a.BODY_STATES * body.after]
        limits += [row for row in zip((y, length), body.reach_m, strict=True) if row[1] < math.inf]
    limited = np.array([row for row, _ in limits])
    reach = np.array([most for _, most in limits])
    cards = [
        (number, *_place_on(body, spot), spot.face.normal_rad, _KINDS[spot.bullseye], spot.certain)
        for number, body in enumerate(landmarks.bodies)
        for spot in body.spots
    ]
    return World(
        cards=np.array(cards, np.float64).reshape(-1, a.IS_CERTAIN + 1),
        depths_m=np.array([body.depth_m for body in landmarks.bodies], np.float64),
        limited=limited,
        lows=limited @ mean - reach,
        highs=limited @ mean + reach,
        card_height_m=OBSTACLE_HEIGHT_M - CARD_SIDE_M / 2,
        push_sd_m=_PUSH_SHARE * settings.perception.push_m,
        unique=landmarks.unique,
    )


def _place_on(body: Body, spot: Spot) -> tuple[float, float, float]:
    if spot.face in (Face.E, Face.W):
        return 0.5 if spot.face is Face.E else -0.5, 0.0, 0.0
    y = body.depth_m / 2 if spot.face is Face.N else -body.depth_m / 2
    return spot.end / 2, -spot.end * BULLSEYE_INSET_M, y


def bank_of(landmarks: Landmarks, settings: Settings, start: Pose) -> Bank:
    mount, doubts, own = CameraMount.of(settings), settings.estimator, settings.perception
    start_sd_m = own.start_error_m / _START_SDS
    priors = {
        a.X: (start.x, start_sd_m),
        a.Y: (start.y, start_sd_m),
        a.YAW: (start.yaw, math.radians(own.start_error_deg) / _START_SDS),
        a.GYRO: (0.0, doubts.gyro_scale_sd),
        a.WHEELS: (0.0, doubts.wheel_scale_sd),
        a.SLIP: (math.radians(settings.vehicle.slip_deg), math.radians(doubts.slip_sd_deg)),
        a.PITCH: (mount.pitch_rad, math.radians(doubts.tilt_sd_deg)),
        a.PAN: (mount.yaw_rad, math.radians(doubts.turn_sd_deg)),
        a.ROLL: (mount.roll_rad, math.radians(doubts.turn_sd_deg)),
        a.LEFT: (mount.left_m, doubts.left_sd_m),
        a.SOUND: (0.0, landmarks.sound_sd),
    }
    stated = {a.AHEAD: mount.ahead_m, a.UP: mount.height_m}
    priors |= {state: (stated.get(state, 0.0), sd) for state, sd in _UNSTATED.items()}
    rows = [priors[state] for state in range(a.CAR_STATES)]
    for body in landmarks.bodies:
        rows += zip(body.centre, body.sd_m, strict=True)
        rows += (0.0, body.turn_sd_rad), (body.length_m, body.length_sd_m)
    mean, sds = np.array(rows).T
    root = np.diag(sds)
    for number, body in enumerate(landmarks.bodies):
        if body.obstacle == START:
            first = a.BODY_X + a.BODY_STATES * number
            mean[first : first + 3], root[first : first + 3] = mean[:3], root[:3]
        elif body.after is not None:
            root[a.BODY_Y + a.BODY_STATES * number] += root[a.BODY_Y + a.BODY_STATES * body.after]

    cards, states = sum(len(body.spots) for body in landmarks.bodies), len(mean)
    bank = Bank(
        weights=np.full(SLOTS, -math.inf),
        means=np.empty((SLOTS, states)),
        covariances=np.empty((SLOTS, states, states)),
        tallies=np.zeros((SLOTS, cards, a.ABSENCES + 1), np.int32),
        faces=np.zeros((SLOTS, a.MAX_READINGS), np.int32),
        ballots=np.zeros((SLOTS, a.MAX_READINGS), np.int32),
        misfits=np.zeros((SLOTS, 2)),
        pushed_m=np.zeros(SLOTS),
        just_pushed=np.zeros(SLOTS, np.bool_),
        deaf_to=np.full(SLOTS, -1, np.int32),
        parents=np.zeros(SLOTS, np.int32),
    )
    bank.weights[0], bank.means[0], bank.covariances[0] = 0.0, mean, root @ root.T
    return bank


def scratch_for(states: int) -> Scratch:
    local = a.LOCAL_STATES
    return Scratch(
        columns=np.zeros(local, np.int32),
        all_columns=np.arange(local, dtype=np.int32),
        mean=np.zeros(local),
        covariance=np.zeros((local, local)),
        slopes=np.zeros((4, local)),
        surprises=np.zeros(4),
        sds=np.zeros(4),
        remaining=np.zeros(4),
        gain=np.zeros(max(states, local)),
    )
