"""Finds devices that wait for each other in a ring."""

from collections.abc import Sequence

from paddock_core.site.floor import ClaimPhase, FloorDevice
from paddock_floor.rules import Rules


def must_give_way(own: FloorDevice, peers: Sequence[FloorDevice], rules: Rules) -> bool:
    """Whether the waiting `own` is the lowest in rank of some ring."""
    rank = rules.rank(own)
    above = {
        peer.serial: peer
        for peer in peers
        if peer.phase is ClaimPhase.REGISTERED and rules.rank(peer) < rank
    }
    # The lowest outranks nobody, so it can hold up its ring only by where it stands.
    if not any(rules.near(own, peer.resource) for peer in above.values()):
        return False
    everyone, waiting = [own, *peers], [own]
    while waiting:
        waiter = waiting.pop()
        _, blockers = rules.judge(waiter, [other for other in everyone if other is not waiter])
        for blocker in blockers:
            if blocker is own:
                return True
            if blocker.serial in above:
                waiting.append(above.pop(blocker.serial))
    return False
