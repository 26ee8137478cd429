"""Keeps the rival accounts of a run: branches them, merges those that agree, and drops the rest."""

import math

from paddock_core.arena.cards import BULLSEYE
from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels.arrays import Bank, World
from paddock_planning.kernels.compiling import Floats, inner

HOPELESS = 26.0
"""A hypothesis that is this far behind the best is dropped."""
KEPT = 16
SLOTS = 4 * KEPT
_SAME_M, _SAME_RAD = 0.045, math.radians(4)


@inner
def best_of(bank: Bank) -> int:
    best = 0
    for slot in range(len(bank.weights)):
        if bank.weights[slot] > bank.weights[best]:
            best = slot
    return best


@inner
def _worst_of(bank: Bank) -> tuple[int, int]:
    """The slot, and how many are in use."""
    worst, least, used = 0, math.inf, 0
    for slot in range(len(bank.weights)):
        if bank.weights[slot] > -math.inf:
            used += 1
            if bank.weights[slot] < least:
                worst, least = slot, bank.weights[slot]
    return worst, used


@inner
def list_parents(bank: Bank) -> int:
    """Put the slots that are in use into `parents`, the best first, and count them."""
    count = 0
    for slot in range(len(bank.weights)):
        if bank.weights[slot] > -math.inf:
            place, count = count, count + 1
            while place and bank.weights[bank.parents[place - 1]] < bank.weights[slot]:
                bank.parents[place] = bank.parents[place - 1]
                place -= 1
            bank.parents[place] = slot
    return count


@inner
def branch(bank: Bank, parent: int, weight: float) -> int:
    """A copy in a free slot, or -1 if there is none."""
    slot = 0
    while bank.weights[slot] > -math.inf:
        slot += 1
        if slot == len(bank.weights):
            return -1
    bank.weights[slot], bank.deaf_to[slot] = weight, bank.deaf_to[parent]
    bank.pushed_m[slot], bank.just_pushed[slot] = bank.pushed_m[parent], bank.just_pushed[parent]
    bank.misfits[slot, 0], bank.misfits[slot, 1] = bank.misfits[parent, 0], bank.misfits[parent, 1]
    states = bank.means.shape[1]
    for row in range(states):
        bank.means[slot, row] = bank.means[parent, row]
        source, target = bank.covariances[parent, row], bank.covariances[slot, row]
        for column in range(states):
            target[column] = source[column]
    for card in range(bank.tallies.shape[1]):
        for column in range(bank.tallies.shape[2]):
            bank.tallies[slot, card, column] = bank.tallies[parent, card, column]
    for reading in range(a.MAX_READINGS):
        bank.faces[slot, reading] = bank.faces[parent, reading]
        bank.ballots[slot, reading] = bank.ballots[parent, reading]
    return slot


@inner
def is_possible(world: World, state: Floats) -> bool:
    possible = True
    for row in range(len(world.limited)):
        value = 0.0
        for column in range(len(state)):
            value += world.limited[row, column] * state[column]
        possible &= world.lows[row] <= value <= world.highs[row]
    return possible


@inner
def prune(bank: Bank) -> None:
    top = bank.weights[best_of(bank)]
    for slot in range(len(bank.weights)):
        behind = top - bank.weights[slot]
        bank.weights[slot] = -behind if behind <= HOPELESS else -math.inf
    worst, used = _worst_of(bank)
    while used > KEPT:
        bank.weights[worst] = -math.inf
        worst, used = _worst_of(bank)


@inner
def merge(bank: Bank) -> None:
    """Of two that agree on the present, only the likelier has anything to say."""
    count = list_parents(bank)
    for rank in range(1, count):
        slot = bank.parents[rank]
        for better in range(rank):
            other = bank.parents[better]
            if bank.weights[other] > -math.inf and _agree(bank, slot, other):
                # If an account with no push has led to the same place, there was none.
                bank.pushed_m[other] = min(bank.pushed_m[other], bank.pushed_m[slot])
                bank.weights[slot] = -math.inf
                break


@inner
def _agree(bank: Bank, one: int, other: int) -> bool:
    ours, theirs = bank.means[one], bank.means[other]
    if math.hypot(ours[a.X] - theirs[a.X], ours[a.Y] - theirs[a.Y]) > _SAME_M:
        return False
    if abs(ours[a.YAW] - theirs[a.YAW]) > _SAME_RAD:
        return False
    for first in range(a.CAR_STATES, len(ours), a.BODY_STATES):
        for state in (first, first + 1, first + 3):
            if abs(ours[state] - theirs[state]) > _SAME_M:
                return False
    cards = bank.tallies.shape[1]
    for card in range(cards):
        symbol, rival = bank.tallies[one, card, a.SYMBOL], bank.tallies[other, card, a.SYMBOL]
        if symbol and symbol != rival and symbol != BULLSEYE:
            for elsewhere in range(cards):
                there = bank.tallies[other, elsewhere, a.SYMBOL]
                if there == symbol and bank.tallies[one, elsewhere, a.SYMBOL] != symbol:
                    return False
    return True
