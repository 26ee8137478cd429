"""The order of the cards, and the moves from each to the next."""

import numpy as np

from paddock_planning.kernels.compiling import Floats, Ints
from paddock_planning.kernels.held_karp import fill_to_go
from paddock_planning.moves.search import GRAINS, ROUGH, Arrivals, MoveSearch
from paddock_planning.task1.ordering import follow

_RISKY_S = 4.0
_MORE_ORDERS = 2
_UNKNOWN_MS = 60_000
"""For a leg that a rough search does not find."""


def cheapest_tour(search: MoveSearch, views: dict[int, Floats]) -> Arrivals:
    """Its end. `views` has places in front of each card at which the car could stand.

    Drift grows along a tour, so a card in a tight place is also tried first.
    """
    first = search.reach(search.start, [*views], GRAINS[0])
    hard = [card for card in views if card not in first and not search.is_shut_in(views[card])]
    first |= _reach(search, search.start, hard, finer_than=1)
    if not first:
        return search.start
    cards, costs = sorted(first), _costs_ms(search, first)
    order = _order(cards, costs, cards)
    best, led = _drive(search, first, order), {order[0]}
    for _ in range(_MORE_ORDERS):
        risks_s = {leg.card: leg.risk_s for leg in best.legs() if leg.card not in led}
        risks_s |= dict.fromkeys(sorted(first.keys() - led - risks_s.keys()), np.inf)
        if max(risks_s.values(), default=0.0) < _RISKY_S:
            break
        led.add(leader := max(risks_s, key=risks_s.__getitem__))
        other = _drive(search, first, _order(cards, costs, [leader]))
        best = min(best, other, key=lambda end: (-len(end.legs()), end.cost_s))
    return best


def _drive(search: MoveSearch, first: dict[int, Arrivals], order: list[int]) -> Arrivals:
    """Each leg sets out from all the good views of the last card, and so chooses one of them."""
    here = first[order[0]]
    for card in order[1:]:
        here = _reach(search, here, [card]).get(card, here)
    return here


def _reach(
    search: MoveSearch, roots: Arrivals, cards: list[int], finer_than: int = 0
) -> dict[int, Arrivals]:
    found: dict[int, Arrivals] = {}
    for grain in GRAINS[finer_than:]:
        found |= search.reach(roots, [card for card in cards if card not in found], grain)
    return found


def _costs_ms(search: MoveSearch, first: dict[int, Arrivals]) -> Ints:
    """Between the start, and then the cards in rising order."""
    cards = sorted(first)
    costs = np.full((len(cards) + 1, len(cards) + 1), _UNKNOWN_MS, np.int32)
    for row, card in enumerate(cards, 1):
        costs[0, row] = 1000 * first[card].cost_s
        others = [other for other in cards if other != card]
        for other, arrivals in search.reach(first[card], others, ROUGH).items():
            cost_ms = 1000 * (arrivals.cost_s - first[card].cost_s)
            costs[row, cards.index(other) + 1] = min(cost_ms, _UNKNOWN_MS)
    return costs


def _order(cards: list[int], costs: Ints, leaders: list[int]) -> list[int]:
    """The cheapest that begins with one of the `leaders`."""
    costs = costs.copy()
    costs[0, 1:] += np.where(np.isin(cards, leaders), 0, len(cards) * _UNKNOWN_MS)
    firsts = np.arange(1, len(cards) + 2, dtype=np.int32)
    to_go = np.empty((1 << len(cards), len(costs)), np.int32)
    fill_to_go(np.ascontiguousarray(costs.T), firsts, to_go)
    return [cards[node - 1] for node in follow(costs, firsts, to_go)[1:]]
