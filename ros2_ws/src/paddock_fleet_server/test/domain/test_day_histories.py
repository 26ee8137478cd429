"""Seeded histories with rounds, errands and zones, none of which may lift a stop.

`run_histories.py --day` runs 10,000 of them.
"""

from collections import Counter

import pytest
from history_day import DayHistory
from history_judge import UntrueError

from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.day import errands, starter, zones
from paddock_fleet_server.domain.records import SERVER

SEEDS = range(18)
LIFTED, UNBIDDEN = "stop_lifted_without_resume", "set_off_without_person"


def test_no_round_errand_or_zone_lifts_a_stop():
    seen = Counter()
    for seed in SEEDS:
        DayHistory(seed, seen).run()
    needed = "asked under a stop", "held with a trip", "set off on a trip", "zone", "restart"
    assert all(seen[each] for each in needed)


def resume_after(patch, history, owner, method):
    work = getattr(owner, method)

    def and_resume(*args, **named):
        result = work(*args, **named)
        server = history.server
        commands = server.site.commands
        commands.issue(
            commands.draft(server.cart(server), "resume", {}, SERVER, server.now), server.now
        )
        return result

    patch.setattr(owner, method, and_resume)


def due_round_resumes(patch, history):
    resume_after(patch, history, starter.Starter, "_try")


def errand_resumes(patch, history):
    resume_after(patch, history, errands.Errands, "give")


def end_of_a_zone_resumes(patch, history):
    resume_after(patch, history, zones.Zones, "end")


def leave_outlasts_a_reboot(patch, _):
    patch.setattr(Cart, "lacks_leave", False)


def round_leaves_before_its_time(patch, _):
    patch.setattr("paddock_fleet_server.domain.day.rounds._start_ms", lambda _, now: now.wall_ms)


FAULTS = {
    due_round_resumes: LIFTED,
    errand_resumes: LIFTED,
    end_of_a_zone_resumes: LIFTED,
    leave_outlasts_a_reboot: UNBIDDEN,
    round_leaves_before_its_time: UNBIDDEN,
}


def failed_check(plant, seed):
    history = DayHistory(seed)
    with pytest.MonkeyPatch.context() as patch:
        plant(patch, history)
        try:
            history.run()
        except UntrueError as error:
            return error.check
    return None


@pytest.mark.slow
@pytest.mark.parametrize("plant", FAULTS, ids=lambda plant: plant.__name__)
def test_planted_fault_of_the_day_is_found(plant):
    # Every third history is of a VDA 5050 vehicle, which has no latch to fall back on.
    assert FAULTS[plant] in (failed_check(plant, seed) for seed in range(2, 200, 3))
