"""A vehicle keeps each instant action until its next order, and its state stays small."""

import pytest
from vda5050_endurance import endure, largest_state
from virtual_fleet import fate
from virtual_yard import START, STOP, Yard

SMALL_BYTES = 24_000


def test_vehicle_laps_for_two_hours_and_can_be_stopped_throughout():
    outcome = endure(hours=2, stop_every_s=60)
    assert (outcome.missed_stops, outcome.dropped) == (0, 0)
    assert outcome.stops > 100
    assert outcome.driven_m > 0.8 * 2.5 * 7200
    assert outcome.largest_state_bytes < 8000


@pytest.mark.parametrize("what", ["drives", "is parked", "is stopped", "has no position"])
def test_vehicle_that_is_left_alone_is_sent_no_instant_action(what):
    yard = Yard(visualization_s=None)
    if what == "has no position":
        yard.vehicle._motion = dict
        yard.run(5)
    if what != "is parked":
        yard.order("set_course", 5, course="loop")
    if what == "is stopped":
        yard.order(STOP, 5)
    yard.step_ms, sent = 1000, yard.actions()
    yard.run(1000)
    assert yard.actions() == sent


def test_vehicle_whose_states_are_lost_is_not_asked_for_ever():
    yard = Yard()
    yard.order("set_course", 0, course="loop")
    yard.report()
    yard.vehicle.state = lambda now_ms: yard.vehicle._packet("factsheet", {}, now_ms)
    yard.run(300)
    assert yard.seen.online
    assert 5 < yard.actions().count("stateRequest") < 20


@pytest.mark.parametrize("where", ["parked", "in a waiting zone", "held up on its way"])
def test_state_stays_small_through_many_stops_and_resumes_and_nothing_moves(where):
    yard = Yard(("waiting_zone", 20, 30, {}), visualization_s=None)
    if where != "parked":
        yard.order("set_course", 20 if where == "in a waiting zone" else 3, course="loop")
    yard.vehicle.field_violation = where == "held up on its way"
    place, yard.step_ms = yard.vehicle.pose, 500
    for _ in range(200):
        assert fate(yard.order(STOP, 0.5)) == fate(yard.order("resume", 0.5)) == ("done", None)
    assert largest_state(yard) < SMALL_BYTES
    yard.run(30)
    assert yard.vehicle.pose == place
    if where != "parked":
        yard.vehicle.field_violation = False
        yard.order("proceed", 3)
        assert yard.vehicle.speed_mps > 0


@pytest.mark.parametrize("under_way", [False, True])
def test_state_stays_small_while_a_stopped_vehicle_keeps_reconnecting(under_way):
    yard = Yard(visualization_s=None)
    if under_way:
        yard.order("set_course", 3, course="loop")
    yard.order(STOP, 3)
    place, yard.step_ms = yard.vehicle.pose, 1000
    for _ in range(200):
        yard.say(yard.will)
        yard.say(yard.vehicle.connection("ONLINE", yard.now_ms()))
        yard.run(2)
    assert (yard.vehicle.pose, yard.vehicle.paused) == (place, True)
    assert largest_state(yard) < SMALL_BYTES
    yard.order("resume", 5)
    assert (yard.vehicle.pose != START) == under_way == (yard.vehicle.speed_mps > 0)
