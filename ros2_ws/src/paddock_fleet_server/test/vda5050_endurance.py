"""A vehicle that keeps every instant action, left to itself and stopped now and then."""

import random
from dataclasses import dataclass

from virtual_yard import STOP, Yard

STOP_WITHIN_S = 3


@dataclass
class Outcome:
    driven_m: float = 0.0
    stops: int = 0
    missed_stops: int = 0
    largest_state_bytes: int = 0
    most_actions: int = 0
    dropped: int = 0


def endure(hours, stop_every_s, visualization_s=None, seed=0):
    """Each stop must be confirmed, and the vehicle at rest, within `STOP_WITHIN_S`."""
    yard, dice, outcome = Yard(visualization_s=visualization_s), random.Random(seed), Outcome()
    yard.step_ms = 1000
    yard.order("set_course", course="loop")
    while yard.ms < hours * 3_600_000:
        yard.run(dice.randint(stop_every_s // 2, stop_every_s * 3 // 2))
        stop = yard.order(STOP, STOP_WITHIN_S)
        outcome.stops += 1
        outcome.missed_stops += stop.record.state != "done" or yard.vehicle.speed_mps > 0
        yard.order("resume")
        outcome.most_actions = max(outcome.most_actions, len(yard.vehicle.actions))
        outcome.driven_m += sum(speed_mps for _, speed_mps in yard.trail)
        outcome.largest_state_bytes = max(outcome.largest_state_bytes, largest_state(yard))
    outcome.dropped = yard.site.tally.dropped.total()
    return outcome


def largest_state(yard):
    """In bytes, since the last call."""
    yard.commit()
    sizes = [len(row["payload"]) for row in yard.rows if row["topic"].endswith("/state")]
    yard.forget()
    return max(sizes, default=0)
