"""Stand-ins for other makers' clients drive a course, and each gets its own spelling."""

import math

import pytest
from operated_vehicle import Habits, OperatedVehicle
from vda5050_clients import InOrbit, Isaac, LibVda5050pp
from virtual_fleet import fate
from virtual_yard import STOP, Yard

from paddock_core.geometry import Pose, wrap_angle

OLD_KEY = Habits(version="2.0.0", actions_key="instantActions")
clients = pytest.mark.parametrize("kind", [Isaac, InOrbit, LibVda5050pp])


def connected(kind, *stretches):
    yard = Yard(*stretches, kind=kind)
    yard.run(31)
    return yard


def keys(yard, since=0):
    bodies = yard.bodies("instantActions")[since:]
    return [sorted(body.keys() & {"actions", "instantActions"}) for body in bodies]


@clients
def test_client_drives_stops_resumes_and_changes_its_course(kind):
    yard = connected(kind, ("speed_zone", 10, 40, {"limit_kmh": 3}))
    assert fate(yard.order("set_course", 5, course="loop")) == ("done", None)
    while yard.vehicle.pose.y < 40:
        yard.run(1)
        assert yard.ms < 200_000
    while yard.vehicle.pose.y > 0 or yard.vehicle.pose.x < 2:
        yard.run(1)
        assert yard.ms < 400_000
    for _ in range(2):
        assert fate(yard.order(STOP, 400)) == ("done", None)
        assert (yard.vehicle.speed_mps, yard.seen.stop_state) == (0, "confirmed")
    assert yard.actions().count("startPause") == 2
    yard.order("set_course", 2, course="spur")
    assert fate(yard.order("resume", 90)) == ("done", None)
    assert yard.vehicle.pose.point == pytest.approx((30, -20), abs=0.01)
    assert ([alarm.text for alarm in yard.site.alarms], yard.site.tally.dropped) == ([], {})


@clients
def test_parked_client_confirms_a_stop_and_is_then_sent_nothing(kind):
    yard = connected(kind)
    assert fate(yard.order(STOP, 3)) == ("done", None)
    sent = yard.actions()
    yard.run(700)
    assert (yard.actions(), yard.seen.stop_state, yard.alarms()) == (sent, "confirmed", [])


def test_isaac_is_asked_for_no_state_once_it_has_left_a_request_waiting():
    yard = connected(Isaac)
    for _ in range(5):
        assert fate(yard.order("set_course", 3, course=None)) == ("done", None)
    assert yard.actions() == ["stateRequest"]


def test_isaac_never_gets_the_key_that_ends_it_even_when_a_stop_is_lost():
    yard = connected(Isaac)
    yard.order("set_course", 5, course="loop")
    yard.deaf = True
    yard.order(STOP, 15)
    yard.vehicle.advance = lambda *_: []
    yard.restart()
    yard.run(15)
    assert ["actions"] not in keys(yard)


def test_each_node_faces_along_the_course_in_the_vehicles_frame():
    yard = Yard(maker="other", pose=Pose(0, -5, -math.pi / 2))
    yard.order("set_course", 120, course="loop")
    thetas = {n["nodePosition"]["theta"] for o in yard.bodies("order") for n in o["nodes"]}
    assert {round(wrap_angle(theta) / (math.pi / 2), 3) % 4 for theta in thetas} == {0, 1, 2, 3}
    assert max(map(abs, thetas)) <= math.pi


def test_unanswered_stop_tries_the_other_key_and_that_is_remembered_over_a_restart():
    yard = Yard()
    yard.order("set_course", 5, course="loop")
    yard.vehicle.habits, sent = OLD_KEY, len(keys(yard))
    assert fate(yard.order(STOP, 3)) == ("done", None)
    assert keys(yard, sent) == [["actions"], ["instantActions"]]
    yard.order("resume", 3)
    yard.restart()
    sent = len(keys(yard))
    yard.order(STOP, 1.5)
    assert (yard.vehicle.speed_mps, keys(yard, sent)[0]) == (0, ["instantActions"])
    assert ["actions"] not in keys(yard, sent)


def test_spelling_is_learned_for_each_vehicle_and_the_probe_opens_no_alarm():
    yard = connected(lambda topic, pose: OperatedVehicle(topic, pose, habits=OLD_KEY))
    assert fate(yard.order("set_course", 3, course="loop")) == ("done", None)
    sent = len(keys(yard))
    yard.order(STOP, 3)
    yard.site.commands.stop(yard.site.admit("second"), "kim", yard.now)
    assert keys(yard, sent)[:2] == [["instantActions"], ["actions"]]
    assert yard.alarms() == []


def test_key_that_a_stop_before_the_first_state_used_is_the_one_remembered():
    yard = Yard(habits=OLD_KEY)
    for _ in range(2):
        assert fate(yard.order(STOP, 0.25)) == ("done", None)
    assert keys(yard) == [["instantActions"]] * len(keys(yard))


def test_resume_that_could_not_be_published_is_not_tried_later():
    yard = connected(lambda topic, pose: OperatedVehicle(topic, pose, habits=OLD_KEY))
    yard.vehicle.paused, yard.linked = True, False
    assert yard.order("resume", 0.5).record.state == "publish_failed"
    yard.linked = True
    yard.run(5)
    assert yard.vehicle.paused


def test_resume_is_not_tried_under_the_other_key_after_a_stop():
    yard = connected(lambda topic, pose: OperatedVehicle(topic, pose, habits=OLD_KEY))
    yard.vehicle.paused = yard.deaf = True
    yard.order("resume", 0.5)
    yard.deaf = False
    yard.order(STOP, 5)
    assert (yard.vehicle.paused, yard.actions().count("stopPause")) == (True, 1)
