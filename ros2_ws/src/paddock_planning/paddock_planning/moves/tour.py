"""The order of the cards, and the moves from each to the next."""

import numpy as np

from paddock_planning.kernels.held_karp import fill_to_go
from paddock_planning.moves.search import GRAINS, ROUGH, Arrivals, MoveSearch
from paddock_planning.task1.ordering import follow

_RISKY_S = 4.0
_UNKNOWN_MS = 30_000
"""For a leg that a rough search does not find."""


def cheapest_tour(search: MoveSearch, cards: list[int]) -> Arrivals:
    """Its end. Each leg sets out from all the good views of the last card, and so chooses one."""
    first = _reach(search, search.start, cards)
    here, missed = search.start, []
    for card in _order(search, first):
        found = _reach(search, here, [card], safely=True)
        here = found.get(card, here)
        missed += [] if found else [card]
    for card in missed:
        here = _reach(search, here, [card]).get(card, here)
    return here


def _reach(
    search: MoveSearch, roots: Arrivals, cards: list[int], safely: bool = False
) -> dict[int, Arrivals]:
    found: dict[int, Arrivals] = {}
    for grain in GRAINS:
        may_improve = safely and grain is not GRAINS[-1]
        left = [c for c in cards if c not in found or (may_improve and found[c].risk_s > _RISKY_S)]
        for card, arrivals in search.reach(roots, left, grain).items() if left else ():
            if card not in found or arrivals.cost_s < found[card].cost_s:
                found[card] = arrivals
    return found


def _order(search: MoveSearch, first: dict[int, Arrivals]) -> list[int]:
    cards = sorted(first)
    costs = np.full((len(cards) + 1, len(cards) + 1), _UNKNOWN_MS, np.int32)
    for row, card in enumerate(cards, 1):
        costs[0, row] = 1000 * first[card].cost_s
        others = [other for other in cards if other != card]
        for other, arrivals in search.reach(first[card], others, ROUGH).items() if others else ():
            costs[row, cards.index(other) + 1] = 1000 * (arrivals.cost_s - first[card].cost_s)
    firsts = np.arange(1, len(cards) + 2, dtype=np.int32)
    to_go = np.empty((1 << len(cards), len(costs)), np.int32)
    fill_to_go(np.ascontiguousarray(costs.T), firsts, to_go)
    return [cards[node - 1] for node in follow(costs, firsts, to_go)[1:]]
