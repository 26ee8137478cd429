"""What holds for every path through the table of a command's life."""

from itertools import product

import pytest

from paddock_fleet_server.domain.commands.command_states import STOP, CommandEvent, state_after
from paddock_fleet_server.domain.records import CommandRecord, State

names = pytest.mark.parametrize("name", [STOP, "resume"])


def rows(name):
    def after(state, event):
        return state_after(
            CommandRecord("f", "1", "c", name, {}, 1, state, None, "kim", 0, 0), event
        )

    return {pair: to for pair in product(State, CommandEvent) if (to := after(*pair))}


@names
def test_only_the_cart_s_answer_leads_to_done(name):
    assert {event for (_, event), to in rows(name).items() if to is State.DONE} == {"done"}


@names
def test_ended_command_never_changes_or_goes_out_again(name):
    ended = set(State) - {state for state, _ in rows(name)}
    assert ended == {"done", "refused", "unsupported", "superseded"}
    assert {event for state, event in rows(name) if state is State.TIMEOUT} == {
        "done",
        "deferred",
        "refused",
    }


@pytest.mark.parametrize(
    ("name", "repeated", "expiring"),
    [
        (STOP, {"sent", "deferred", "publish_failed"}, {"sent", "deferred"}),
        ("resume", {"sent"}, {"sent"}),
    ],
)
def test_only_a_stop_is_repeated_when_it_is_put_off_or_cannot_leave(name, repeated, expiring):
    assert {state for state, event in rows(name) if event == "repeat_due"} == repeated
    assert {state for state, event in rows(name) if event == "expired"} == expiring
