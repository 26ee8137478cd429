"""The arrays that the estimator's kernels work in, and the meaning of their columns."""

from typing import NamedTuple

from paddock_planning.kernels.compiling import Flags, Floats, Ints

# A state. Scales are errors, so 0 is right; `DELAY` is from a frame's stamp to its exposure.
# `SIZE` and `SHAPE` are the detector's biases in a box's height and aspect.
X, Y, YAW, GYRO, WHEELS, SLIP = range(6)
PITCH, PAN, ROLL, AHEAD, LEFT, UP, DELAY, SIZE, SHAPE, FOCAL, SOUND = range(6, 17)
CAR_STATES = 17
# Each body follows with these four. A local state is the car's and one body's.
BODY_X, BODY_Y, BODY_TURN, BODY_LENGTH = range(17, 21)
BODY_STATES = 4
LOCAL_STATES = CAR_STATES + BODY_STATES

# A row of `World.cards`. In its body's frame a card is at x = ALONG × length + OFFSET_X.
# IS_BULLSEYE is -1 where any card may hang.
BODY, ALONG, OFFSET_X, OFFSET_Y, NORMAL, IS_BULLSEYE, IS_CERTAIN = range(7)

# What a hypothesis remembers of each card.
SYMBOL, LEAD, VOTES, DISSENT, SIGHTINGS, ABSENCES = range(6)

# A row of readings: a box as the place that it gives a card that faces the camera squarely.
DEPTH, LEFTWARD, UPWARD, ASPECT, DEPTH_SD, LEFT_SD, UP_SD, ASPECT_SD, READ, MAY_VOTE = range(10)
MAX_READINGS = 8

# Why a card that is on a face got no vote.
VOTED, REFUSED, TURNED_AWAY, HIDDEN = range(4)

Motion = tuple[float, float, float, float, float]
"""The car when it measured, seen from the state's pose by odometry; then speed and yaw rate."""


class World(NamedTuple):
    """`depths_m` is each body's extent across its length, or 0 for a card that hangs free.

    A state is impossible if the product of `limited` with it is outside `lows` and `highs`.
    With `unique`, a symbol seldom shows twice.
    """

    cards: Floats
    depths_m: Floats
    limited: Floats
    lows: Floats
    highs: Floats
    card_height_m: float
    push_sd_m: float
    unique: bool


class Bank(NamedTuple):
    """One hypothesis in each slot: a Kalman filter, and what it has seen on each card.

    A weight is a log likelihood, and -inf marks a free slot. `faces` and `ballots` say, for each
    reading of the last frame, which card it is (-1 for none) and whether it voted. `deaf_to` is a
    body whose first echo this hypothesis takes to have been something else's. `misfits` sums
    the chi-squared of its measurements, and their number.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    tallies: Ints
    faces: Ints
    ballots: Ints
    misfits: Floats
    pushed_m: Floats
    just_pushed: Flags
    deaf_to: Ints
    parents: Ints


class Scratch(NamedTuple):
    """One measurement, linearised about a local state."""

    columns: Ints
    all_columns: Ints
    mean: Floats
    covariance: Floats
    slopes: Floats
    surprises: Floats
    sds: Floats
    remaining: Floats
    gain: Floats
