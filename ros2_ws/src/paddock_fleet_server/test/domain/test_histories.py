"""Seeded histories in which the API is compared with the truth, and faults that each check finds.

`run_histories.py` runs 10,000 of them.
"""

from collections import Counter
from dataclasses import replace

import pytest
from history_judge import CHECKS, UntrueError
from history_world import KINDS, History

from paddock_fleet_server.domain.carts import cart_states, stop_states
from paddock_fleet_server.domain.carts.cart import Cart
from paddock_fleet_server.domain.carts.cart_states import CartState
from paddock_fleet_server.domain.carts.stop_states import StopEvent, StopState
from paddock_fleet_server.domain.commands import router, sender, settings_sync, stops
from paddock_fleet_server.domain.records import SERVER

SEEDS = range(90)


def test_api_tells_the_truth_in_every_history():
    seen = Counter()
    for seed in SEEDS:
        History(seed, seen).run()
    # Each check has had something to judge.
    needed = {*CartState, "set off", "overdue", "parked and offline", "in force", "lost"}
    assert needed - set(+seen) <= {"retired", "never_connected", "speed_unknown"}


@pytest.mark.parametrize("seed", [545, 1134, 7562, 9938])
def test_history_that_was_once_untrue_stays_true(seed):
    assert failed_check(seed) is None


def test_history_is_the_same_each_time():
    for seed in range(len(KINDS)):
        first, second = History(seed), History(seed)
        first.run()
        second.run()
        assert first.log == second.log


def rewire(patch, state, event, to):
    patch.setitem(stop_states.TRANSITIONS, (state, event), to)


def answer_outranks_speed(patch):
    rows = [row for row in cart_states.ROWS if row[0] not in ("braking", "driving")]
    patch.setattr(cart_states, "ROWS", rows)


def motion_is_not_watched(patch):
    patch.setattr(stops.Stops, "_judge", lambda *_: None)


def resume_confirms_the_stop(patch):
    rewire(patch, StopState.UNCONFIRMED, StopEvent.RESUME_SENT, StopState.CONFIRMED)


def answer_outlives_a_reboot(patch):
    rewire(patch, StopState.CONFIRMED, StopEvent.NEW_SESSION, StopState.CONFIRMED)


def sending_a_resume_lifts_the_stop(patch):
    rewire(patch, StopState.CONFIRMED, StopEvent.RESUME_SENT, StopState.NONE)


def server_resumes_a_cart_that_is_back(patch):
    restate = router.CommandRouter.restate

    def and_resume(self, cart, now, forgot):
        restate(self, cart, now, forgot)
        if forgot and not cart.stopped:
            self.issue(self.draft(cart, "resume", {}, SERVER, now), now)

    patch.setattr(router.CommandRouter, "restate", and_resume)


def every_unanswered_stop_is_critical(patch):
    patch.setattr(sender, "_alarm_for_silence", lambda *_: "critical")


def restart_forgets_the_answer(patch):
    record = Cart.record
    patch.setattr(Cart, "record", lambda cart: replace(record(cart), stop_state="none"))


def settings_are_not_sent_again(patch):
    patch.setattr(settings_sync.SettingsSync, "restate", lambda *_: None)
    patch.setattr("paddock_fleet_server.api.views.in_force", lambda cart, name: name in cart.wanted)


FAULTS = {
    answer_outranks_speed: "moving_shown_as_stopped",
    motion_is_not_watched: "moving_under_stop_without_alarm",
    resume_confirms_the_stop: "confirmed_without_answer",
    answer_outlives_a_reboot: "confirmed_without_answer",
    sending_a_resume_lifts_the_stop: "stop_lifted_without_resume",
    server_resumes_a_cart_that_is_back: "set_off_without_person",
    every_unanswered_stop_is_critical: "parked_raises_critical",
    restart_forgets_the_answer: "parked_raises_critical",
    settings_are_not_sent_again: "wrong_once_all_is_calm",
}
# Tried first, which only saves time.
LIKELY_SEEDS = {answer_outlives_a_reboot: [84], server_resumes_a_cart_that_is_back: [30]}


def failed_check(seed):
    try:
        History(seed).run()
    except UntrueError as error:
        return error.check
    return None


@pytest.mark.parametrize("plant", FAULTS, ids=lambda plant: plant.__name__)
def test_planted_fault_is_found(plant, monkeypatch):
    plant(monkeypatch)
    assert FAULTS[plant] in map(failed_check, [*LIKELY_SEEDS.get(plant, ()), *SEEDS])


def test_each_check_has_a_planted_fault():
    assert set(FAULTS.values()) == set(CHECKS)
