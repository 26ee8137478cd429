"""Gives each use of a run's seed numbers of its own, so that one does not shift another's."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    STAGE = 1
    UART = 2
    DETECTOR = 3
    ARENA = 4
    RECEIVER = 5
    SCANNER = 6
    TRUTH = 7
    BLOCKS = 8
    ROWS = 9
    START = 10
    TAPE = 11
    BODIES = 20
    RADIO = 21
    BATTERIES = 22
    PLAYERS = 23
    CLOSURE = 24


def random_stream(seed: int, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng([seed, purpose])
