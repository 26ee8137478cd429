"""What must hold of each mission's table, whatever rows are added to it."""

import pytest

from paddock_core.mission import Phase
from paddock_core.site.route import RoutePhase
from paddock_missions import timed_mission
from paddock_missions.bullseye import states as bullseye
from paddock_missions.route import states as route
from paddock_missions.task1 import states as task1
from paddock_missions.task2 import states as task2
from paddock_missions.tour import states as tour

RUN_PHASES = {Phase.WAITING, Phase.IDLE, Phase.DRIVING, Phase.DONE, Phase.FAILED}
each_machine = pytest.mark.parametrize(
    ("machine", "states"),
    [
        pytest.param(timed_mission, RUN_PHASES, id="run"),
        pytest.param(task1, {*task1.State}, id="task1"),
        pytest.param(task2, {*task2.State}, id="task2"),
        pytest.param(route, {*RoutePhase}, id="route"),
        pytest.param(tour, {*tour.State}, id="tour"),
        pytest.param(bullseye, {*bullseye.State}, id="bullseye"),
    ],
)


def reachable(table, start, without=()):
    found, open_states = set(), [start]
    while open_states:
        state = open_states.pop()
        onward = {to for (at, event), to in table.items() if at is state and event not in without}
        open_states += onward - found
        found |= onward
    return found


@each_machine
def test_every_state_can_be_reached_from_every_state(machine, states):
    for state in states:
        assert reachable(machine.TRANSITIONS, state) == states


@each_machine
def test_every_event_has_a_row(machine, states):
    assert {event for _, event in machine.TRANSITIONS} == {*machine.Event}


@pytest.mark.parametrize(
    ("machine", "states", "event", "safe"),
    [
        (timed_mission, [Phase.DRIVING], "FAULT", Phase.FAILED),
        (task1, {*task1.State} - {task1.State.OFF}, "END", task1.State.OFF),
        (task2, {*task2.State} - {task2.State.OFF}, "END", task2.State.OFF),
        (route, route.UNDER_WAY, "HINDERED", RoutePhase.HELD),
        (route, route.UNDER_WAY, "LOST_PLACE", RoutePhase.FAILED),
        (route, RoutePhase, "NO_COURSE", RoutePhase.IDLE),
        (tour, tour.State, "NEXT", tour.State.WAITING),
    ],
)
def test_every_active_state_has_its_way_out(machine, states, event, safe):
    assert {machine.TRANSITIONS[state, machine.Event[event]] for state in states} == {safe}


def test_a_late_photograph_of_the_block_is_taken_wherever_the_car_has_gone_since():
    table, since = bullseye.TRANSITIONS, {bullseye.State.LOOKING}
    ends = {bullseye.State.OFF, bullseye.State.SAVING}
    for _ in bullseye.State:
        since |= {to for (state, _), to in table.items() if state in since} - ends
    assert [state for state in since if (state, bullseye.Event.PHOTOGRAPHED) not in table] == []


def test_every_state_has_a_published_name():
    assert {*task1.PHASES} == {*task1.State} - {task1.State.OFF}
    assert {*bullseye.PHASES} == {*bullseye.State} - {bullseye.State.OFF}
    assert {*task2.STEPS} == {*task2.State} - {task2.State.OFF}
    assert {*task2.STEPS.values()} == {*task2.TEXTS}
    assert {*tour.TEXTS} == {*tour.State}


@pytest.mark.parametrize("ended", [Phase.DONE, Phase.FAILED])
def test_a_run_that_has_ended_stays_so_until_a_reset(ended):
    assert not reachable(timed_mission.TRANSITIONS, ended, without=[timed_mission.Event.RESET])


def test_a_finished_round_sets_off_only_on_a_persons_word():
    words = route.Event.NO_COURSE, route.Event.NEW_COURSE, route.Event.TRY_AGAIN
    assert not reachable(route.TRANSITIONS, RoutePhase.FINISHED, without=words)


def test_task2_recovers_from_a_setback_in_the_step_that_it_was_in():
    states, table = {*task2.State}, task2.TRANSITIONS
    recovering = {state for state in states if (state, task2.Event.REPLAN) in table}
    # In SWEPT the car stands, so that no drive can fail.
    for state in states - recovering - {task2.State.OFF, task2.State.SWEPT}:
        again = table[table[state, task2.Event.SETBACK], task2.Event.REPLAN]
        assert task2.STEPS[again] is task2.STEPS[state]
