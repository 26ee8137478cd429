"""Takes in a frame: every way in which its cards can lie on the faces becomes a hypothesis.

From close by, one card of a row looks like the next, and a push can put the car squarely before
the wrong one. So each frame also gets a hypothesis that the car has just been pushed, which stays
a rival until something speaks against it. Costs are in natural logarithms of odds.
"""

import math

from paddock_core.arena.cards import BULLSEYE
from paddock_missions.estimation.kernels import arrays as a
from paddock_missions.estimation.kernels import hypotheses, kalman, models
from paddock_missions.estimation.kernels.arrays import Bank, Motion, Scratch, World
from paddock_planning.kernels.compiling import Flags, Floats, Place, inner, kernel

_PUSH = 4.0
_STRAY = 2.0
"""A card on no face. One that fits a face gains about 12."""
_MISLAID = 6.0
"""A bullseye for a symbol or the reverse, or another symbol than the face has shown so far."""
_TWIN = 8.0
_THROUGH_A_BLOCK = 5.0
_ABSENT, _MOST_ABSENCES = 1.25, 4
_GOOD_FIT, _FIRST_FIT = 5.0, 3.0
"""A smaller chi-squared than the former earns nothing once a card has been seen: small errors
repeat, and would add up to a certainty. A first sighting pays the latter in its place."""
_GATE = 30.0
_LONGEST_PUSH_SDS = 2.6
_PUSH_TURN_RAD = math.radians(1.5)

_LEAST_SQUARENESS = math.cos(math.radians(85))
_VOTE_SQUARENESS = math.cos(math.radians(58))
_PLAIN_SQUARENESS, _PLAIN_RANGE_M, _PLAIN_MARGIN_M = math.cos(math.radians(45)), 1.0, 0.02
_GRAZING_M, _BEHIND_M, _CUT_ASPECT = -0.003, -0.035, 0.25
_HIDDEN_SD_M, _HIDDEN_ASPECT_SD = 0.01, 0.3
_MOST_DISSENT, _MOST_LEAD = 3, 3
_STEP = 1e-5
_RELINEARISE = 0.04


@kernel
def see(
    world: World,
    bank: Bank,
    work: Scratch,
    motion: Motion,
    readings: Floats,
    open_to_votes: Flags,
    field: tuple[float, float],
) -> int:
    """Returns the best slot. Cards within the slopes of `field` are missed if they do not show."""
    best = hypotheses.best_of(bank)
    x, y = bank.means[best, a.X], bank.means[best, a.Y]
    for slot in range(len(bank.weights)):
        for reading in range(a.MAX_READINGS):
            bank.faces[slot, reading] = -1
    pushed = hypotheses.branch(bank, best, -_PUSH) if world.push_sd_m else -1
    if pushed >= 0:
        bank.just_pushed[pushed] = True
        bank.covariances[pushed, a.X, a.X] += world.push_sd_m**2
        bank.covariances[pushed, a.Y, a.Y] += world.push_sd_m**2
        bank.covariances[pushed, a.YAW, a.YAW] += _PUSH_TURN_RAD**2
    for reading in range(len(readings)):
        top = -math.inf
        for rank in range(hypotheses.list_parents(bank)):
            parent = int(bank.parents[rank])
            weight = _place(
                world, bank, work, motion, readings, reading, open_to_votes, parent, top
            )
            bank.weights[parent] -= _STRAY
            top = max(top, weight)
        hypotheses.prune(bank)
    for rank in range(hypotheses.list_parents(bank)):
        slot = int(bank.parents[rank])
        bank.weights[slot] -= _ABSENT * _absences(world, bank, slot, motion, field)
        if bank.just_pushed[slot]:
            slid_m = math.hypot(bank.means[slot, a.X] - x, bank.means[slot, a.Y] - y)
            bank.pushed_m[slot], bank.just_pushed[slot] = max(bank.pushed_m[slot], slid_m), False
            if slid_m > _LONGEST_PUSH_SDS * world.push_sd_m or _all_stray(bank, slot):
                bank.weights[slot] = -math.inf
    hypotheses.prune(bank)
    hypotheses.merge(bank)
    return hypotheses.best_of(bank)


@inner
def _place(
    world: World,
    bank: Bank,
    work: Scratch,
    motion: Motion,
    readings: Floats,
    reading: int,
    open_to_votes: Flags,
    parent: int,
    top: float,
) -> float:
    """Give a hypothesis a child for each card that a reading can be. Returns the best weight."""
    row, state = readings[reading], bank.means[parent]
    camera, symbol = models.camera_at(state, motion), int(row[a.READ])
    for card in range(len(world.cards)):
        first = models.first_state(world, card)
        seen = models.seen_from(camera, models.card_at(world, card, state, first))
        if not _is_near(bank, parent, first, seen, row) or _is_taken(bank, parent, card):
            continue
        worse_m, better_m = models.sight_margins_m(world, state, camera, card)
        for column in range(4):
            work.sds[column] = row[a.DEPTH_SD + column]
        if worse_m < _GRAZING_M:
            work.sds[1] += _HIDDEN_SD_M
            work.sds[3] += _HIDDEN_ASPECT_SD
        squares, spread = _fit(world, bank, work, motion, row, parent, card)
        again = bank.tallies[parent, card, a.SIGHTINGS] > 0
        cost = max(squares, _GOOD_FIT) if again else squares + _FIRST_FIT
        weight = bank.weights[parent] - (cost + spread) / 2 - 2 * math.log(math.tau)
        weight -= _symbol_cost(world, bank, parent, card, symbol)
        weight -= _THROUGH_A_BLOCK * (better_m < _BEHIND_M)
        if not (squares <= _GATE and weight > top - hypotheses.HOPELESS):
            continue
        slot = hypotheses.branch(bank, parent, weight)
        if slot < 0:
            break
        kalman.update(bank.means[slot], bank.covariances[slot], work.columns, work, 4)
        if hypotheses.is_possible(world, bank.means[slot]):
            ballot = _ballot(world, bank.means[slot], motion, row, card)
            ballot = ballot if row[a.MAY_VOTE] and open_to_votes[card] else a.REFUSED
            bank.faces[slot, reading], bank.ballots[slot, reading] = card, ballot
            _tally(bank, slot, card, symbol, ballot == a.VOTED)
            bank.misfits[slot, 0] += squares
            bank.misfits[slot, 1] += 4
            top = max(top, weight)
        else:
            bank.weights[slot] = -math.inf
    return top


@inner
def _is_near(bank: Bank, slot: int, first: int, seen: Place, row: Floats) -> bool:
    """A quick test, which only spares the fit of cards that are far out of the question."""
    if seen[0] < 0 or models.squareness(seen) < _LEAST_SQUARENESS:
        return False
    variances, depth_m = bank.covariances[slot], row[a.DEPTH]
    place = variances[a.X, a.X] + variances[a.Y, a.Y] + variances[first, first]
    place += variances[first + 1, first + 1] + variances[first + 3, first + 3] / 4
    place += (variances[a.YAW, a.YAW] + variances[a.PAN, a.PAN]) * depth_m**2
    reach_m = 0.04 + 4 * math.sqrt(place + row[a.LEFT_SD] ** 2)
    return bool(
        abs(seen[1] - row[a.LEFTWARD] * seen[0]) < reach_m
        and abs(seen[0] - depth_m) < reach_m + 0.1 * depth_m + 4 * row[a.DEPTH_SD]
    )


@inner
def _all_stray(bank: Bank, slot: int) -> bool:
    stray = True
    for reading in range(a.MAX_READINGS):
        stray &= bank.faces[slot, reading] < 0
    return stray


@inner
def _is_taken(bank: Bank, slot: int, card: int) -> bool:
    taken = False
    for reading in range(a.MAX_READINGS):
        taken |= bank.faces[slot, reading] == card
    return taken


@inner
def _misfit(
    world: World, local: Floats, motion: Motion, row: Floats, card: int
) -> tuple[float, float, float, float]:
    """In metres along and across the reading's line of sight, where it is nearly linear."""
    place = models.card_at(world, card, local, a.CAR_STATES)
    seen = models.seen_from(models.camera_at(local, motion), place)
    depth_m, leftward, upward, aspect = models.reading_of(world, local, seen)
    return (
        depth_m - row[a.DEPTH],
        (leftward - row[a.LEFTWARD]) * depth_m,
        (upward - row[a.UPWARD]) * depth_m,
        aspect - row[a.ASPECT],
    )


@inner
def _fit(
    world: World, bank: Bank, work: Scratch, motion: Motion, row: Floats, slot: int, card: int
) -> tuple[float, float]:
    """Leave the measurement in `work`, linearised where it leads. Returns as `kalman.update`."""
    first, local, prior = models.first_state(world, card), work.mean, bank.means[slot]
    kalman.gather(bank, slot, first, work)
    squares = spread = 0.0
    for _ in range(3):
        misfit = _misfit(world, local, motion, row, card)
        for line in range(4):
            work.surprises[line] = -misfit[line]
        for state in range(a.LOCAL_STATES):
            local[state] += _STEP
            nudged = _misfit(world, local, motion, row, card)
            local[state] -= _STEP
            for line in range(4):
                work.slopes[line, state] = slope = (nudged[line] - misfit[line]) / _STEP
                work.surprises[line] += slope * (local[state] - prior[work.columns[state]])
        before = local[a.PITCH], local[a.YAW], local[a.BODY_Y], local[a.BODY_LENGTH]
        kalman.gather(bank, slot, first, work)
        squares, spread = kalman.update(local, work.covariance, work.all_columns, work, 4)
        turned = max(abs(local[a.PITCH] - before[0]), abs(local[a.YAW] - before[1]))
        moved = max(abs(local[a.BODY_Y] - before[2]), abs(local[a.BODY_LENGTH] - before[3]))
        if max(turned, moved) < _RELINEARISE or squares > 2 * _GATE:
            break
    return squares, spread


@inner
def _symbol_cost(world: World, bank: Bank, slot: int, card: int, symbol: int) -> float:
    known = bank.tallies[slot, card, a.SYMBOL]
    if known:
        return _MISLAID if known != symbol else 0.0
    cost = _MISLAID if world.cards[card, a.IS_BULLSEYE] == (symbol != BULLSEYE) else 0.0
    for other in range(len(world.cards) if world.unique and symbol != BULLSEYE else 0):
        if bank.tallies[slot, other, a.SYMBOL] == symbol:
            return cost + _TWIN
    return cost


@inner
def _ballot(world: World, state: Floats, motion: Motion, row: Floats, card: int) -> int:
    """A card that is cut reads as another: a B as a 3."""
    camera = models.camera_at(state, motion)
    place = models.card_at(world, card, state, models.first_state(world, card))
    seen = models.seen_from(camera, place)
    if models.squareness(seen) < _VOTE_SQUARENESS:
        return a.TURNED_AWAY
    whole = models.reading_of(world, state, seen)[3] / (1 + state[a.SHAPE])
    narrow = row[a.ASPECT] < whole - _CUT_ASPECT
    if narrow or models.sight_margins_m(world, state, camera, card)[0] < _GRAZING_M:
        return a.HIDDEN
    return a.VOTED


@inner
def _tally(bank: Bank, slot: int, card: int, symbol: int, votes: bool) -> None:
    """The symbol that leads holds the face, and has to outvote the others."""
    tally = bank.tallies[slot, card]
    tally[a.SIGHTINGS] += 1
    if tally[a.SYMBOL] != symbol and tally[a.LEAD] <= 1:
        tally[a.DISSENT] = min(tally[a.DISSENT] + tally[a.VOTES], _MOST_DISSENT)
        tally[a.SYMBOL], tally[a.LEAD], tally[a.VOTES] = symbol, 0, 0
    if tally[a.SYMBOL] == symbol:
        tally[a.LEAD] = min(tally[a.LEAD] + 1, _MOST_LEAD)
        tally[a.VOTES] += votes
    else:
        tally[a.LEAD] -= 1
        tally[a.DISSENT] = min(tally[a.DISSENT] + votes, _MOST_DISSENT)


@inner
def _absences(
    world: World, bank: Bank, slot: int, motion: Motion, field: tuple[float, float]
) -> int:
    """Count the cards in plain sight that did not show. One may be covered, so not for ever."""
    state, count = bank.means[slot], 0
    camera = models.camera_at(state, motion)
    for card in range(len(world.cards)):
        tally = bank.tallies[slot, card]
        if _is_taken(bank, slot, card):
            tally[a.ABSENCES] = 0
        elif world.cards[card, a.IS_CERTAIN] and tally[a.ABSENCES] < _MOST_ABSENCES:
            place = models.card_at(world, card, state, models.first_state(world, card))
            seen = models.seen_from(camera, place)
            if 0 < seen[0] < _PLAIN_RANGE_M and models.squareness(seen) > _PLAIN_SQUARENESS:
                depth_m, leftward, upward, _ = models.reading_of(world, state, seen)
                room = 2.5 * _PLAIN_MARGIN_M / depth_m
                if (
                    abs(leftward) + room < field[0]
                    and abs(upward) + room < field[1]
                    and models.sight_margins_m(world, state, camera, card)[0] > _PLAIN_MARGIN_M / 2
                ):
                    tally[a.ABSENCES] += 1
                    count += 1
    return count
