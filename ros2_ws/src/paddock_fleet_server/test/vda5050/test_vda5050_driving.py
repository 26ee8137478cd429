"""When a VDA 5050 vehicle drives, and when it stands."""

import json
from itertools import pairwise

import pytest
from operated_vehicle import OperatedVehicle
from virtual_fleet import fate
from virtual_yard import SQUARE, START, STOP, Yard, with_stretches
from wire_cart import site_map

from paddock_core.geometry import Pose
from paddock_fleet_protocol.vda5050.orders import BASE_M


def test_vehicle_laps_a_loop_without_a_halt_and_reports_course_and_hole():
    yard = Yard(("hole", 20, 70, {"number": 3}), ("speed_zone", 110, 140, {"limit_kmh": 3.6}))
    yard.order("set_course", 15, course="loop")
    assert (yard.seen.course, yard.seen.position.hole) == ("loop", 3)
    yard.run(200)
    line = yard.site.site.courses["loop"].line
    places = [(line.locate(point, 0.6), speed) for point, speed in yard.trail[8:]]
    assert sum(a[0].station_m > b[0].station_m for a, b in pairwise(places)) == 2
    for place, speed_mps in places:
        if min(abs(place.station_m - border) for border in (110, 140)) > 0.1:
            assert speed_mps == pytest.approx(1 if 110 < place.station_m < 140 else 2.5)
    assert len({order["orderId"] for order in yard.bodies("order")}) == 1
    assert yard.alarms() == []


def test_open_course_ends_at_its_last_point():
    yard = Yard()
    yard.order("set_course", 60, course="spur")
    assert yard.vehicle.pose.point == pytest.approx((30, -20), abs=0.01)


def test_course_that_ends_at_its_start_is_driven_again_on_a_new_command_alone():
    yard = Yard()
    yard.publish_map(site_map(nine=[*SQUARE, (0, 0.2)]), 2)
    for _ in range(2):
        assert fate(yard.order("set_course", 45, course="nine")) == ("done", None)
        assert yard.vehicle.pose.y == pytest.approx(50, abs=0.01)
        yard.run(60)
        yard.order(STOP)
        yard.order("resume", 30)
        assert yard.vehicle.pose.point == pytest.approx((0, 0.2), abs=0.01)


def test_course_whose_end_it_stands_at_is_refused():
    yard = Yard()
    yard.order("set_course", 60, course="spur")
    state, reason = fate(yard.order("set_course", 3, course="spur"))
    assert (state, "end of" in reason) == ("refused", True)


@pytest.mark.parametrize("end_m", [30, 200])
def test_waiting_zone_holds_it_on_every_lap_until_proceed(end_m):
    yard = Yard(("waiting_zone", end_m - 10, end_m, {}))
    yard.order("set_course", course="loop")
    assert yard.order("proceed").record.state == "refused"
    for _ in range(2):
        yard.run(120)
        assert yard.vehicle.pose.point == pytest.approx((end_m % 200, 0), abs=0.01)
        assert fate(yard.order("proceed")) == ("done", None)
        assert yard.vehicle.speed_mps > 0


def test_stop_pauses_it_and_only_its_own_resume_moves_it_again(driving):
    whole, *_ = driving.stop_all()
    driving.run(2)
    assert (whole.record.state, driving.seen.reported["stopped"]) == ("done", True)
    place = driving.vehicle.pose
    assert driving.order("set_course", 400, course="spur").record.state == "deferred"
    assert driving.vehicle.pose == place
    assert fate(driving.order("resume", 60)) == ("done", None)
    assert driving.vehicle.pose.point == pytest.approx((30, -20), abs=0.01)
    assert (driving.seen.stopped, driving.seen.commands["set_course"].record.state) == (
        False,
        "done",
    )


def test_vehicle_that_ends_its_own_pause_is_paused_again(driving):
    driving.order(STOP)
    driving.vehicle.paused = False
    driving.run(5)
    assert driving.vehicle.paused


def test_pause_that_fails_is_refused_unless_the_vehicle_is_paused_already(driving):
    driving.deaf = True
    for paused, expected in ((False, ("refused", "no")), (True, ("done", None))):
        stop = driving.give(driving, STOP)
        failed = {"actionId": stop.record.id, "actionStatus": "FAILED", "resultDescription": "no"}
        driving.report(actionStates=[failed], paused=paused, driving=not paused, velocity=None)
        assert fate(stop) == expected


@pytest.mark.parametrize("paused", [True, None])
def test_stop_is_confirmed_only_while_the_vehicle_stands(driving, paused):
    driving.deaf, stop = True, driving.give(driving, STOP)
    finished = [{"actionId": stop.record.id, "actionStatus": "FINISHED"}]
    for moves, expected in ((True, "sent"), (False, "done"), (True, "sent")):
        state = driving.vehicle.state(driving.now_ms())
        driving.say(state, actionStates=finished, paused=paused, driving=moves)
        assert driving.seen.commands[STOP].record.state == expected


@pytest.mark.parametrize("lost", [STOP, "resume"])
def test_vehicle_is_paused_as_soon_as_it_is_seen_free_after_a_lost_command(lost):
    yard = Yard()
    yard.order(STOP)
    yard.deaf = True
    assert yard.order(lost, 25).record.state == "timeout"
    yard.deaf = yard.vehicle.paused = False
    yard.say(yard.vehicle.state(yard.now_ms()))
    yard.run(1)
    assert yard.vehicle.paused


def test_course_given_to_a_vehicle_in_its_own_pause_waits_for_a_resume():
    yard = Yard()
    yard.vehicle.paused = True
    assert yard.order("set_course", course="loop").record.state == "deferred"
    yard.vehicle.paused = False
    yard.say(yard.vehicle.state(yard.now_ms()))
    yard.run(60)
    assert yard.vehicle.pose == START
    yard.order("resume")
    assert yard.vehicle.speed_mps > 0


def test_course_that_waited_does_not_start_the_vehicle_on_an_old_resume():
    yard = Yard()
    yard.order("resume", 60)
    yard.deaf = True
    yard.say(yard.vehicle.state(yard.now_ms()), velocity={"vx": 1})  # somebody pushes it
    course = yard.give(yard, "set_course", course="loop")
    yard.wait(30)
    yard.deaf = False
    yard.run(30)
    assert (fate(course), yard.vehicle.pose) == (("deferred", "it sets off after a resume"), START)


@pytest.fixture
def waiting():
    yard = Yard(("waiting_zone", 20, 30, {}))
    yard.order("set_course", 15, course="loop")
    assert yard.vehicle.pose.x == pytest.approx(30, abs=0.01)
    return yard


def test_new_map_does_not_start_a_vehicle_that_stands(waiting):
    waiting.publish_map(with_stretches(("waiting_zone", 21, 30, {})), 2)
    waiting.say(waiting.vehicle.state(waiting.now_ms()))
    waiting.run(60)
    assert waiting.vehicle.pose.x == pytest.approx(30, abs=0.01)
    assert waiting.seen.reported["stopped"]


def test_new_map_does_not_halt_a_vehicle_that_drives(driving):
    driving.publish_map(with_stretches(("hole", 20, 70, {"number": 3})), 2)
    driving.run(15)
    assert (driving.vehicle.speed_mps, driving.seen.position.hole) == (2.5, 3)


@pytest.mark.parametrize("hindrance", ["timeout", "own pause"])
def test_proceed_is_not_kept_for_later(waiting, hindrance):
    waiting.deaf, waiting.vehicle.paused = hindrance == "timeout", hindrance == "own pause"
    proceed = waiting.give(waiting, "proceed")
    waiting.wait(25) if waiting.deaf else waiting.run(1)
    waiting.deaf = waiting.vehicle.paused = False
    waiting.run(60)
    assert proceed.record.state == "refused"
    assert waiting.vehicle.pose.x == pytest.approx(30, abs=0.01)


def test_order_that_is_cancelled_on_the_vehicle_waits_for_a_resume(driving):
    cancel = json.dumps({"actions": [{"actionId": "local", "actionType": "cancelOrder"}]})
    driving.say(driving.vehicle.hear("instantActions", cancel, driving.now_ms()))
    driving.run(60)
    assert (driving.vehicle.speed_mps, driving.seen.reported["stopped"]) == (0, True)
    driving.order("resume")
    assert driving.vehicle.speed_mps > 0


def test_last_node_of_the_order_before_releases_no_more_of_this_one(driving):
    sent = len(driving.bodies("order"))
    driving.say(driving.vehicle.state(driving.now_ms()), lastNodeSequenceId=500)
    assert len(driving.bodies("order")) == sent


def test_vehicle_that_hears_nothing_more_stops_at_the_end_of_its_base(driving):
    driving.deaf, start = True, driving.vehicle.pose
    driving.run(60)
    assert driving.vehicle.speed_mps == 0
    assert start.distance_to(driving.vehicle.pose) <= BASE_M
    assert driving.alarms() == [("agv", "event")]
    driving.deaf = False
    driving.run(400)
    assert driving.vehicle.speed_mps == 0


@pytest.mark.parametrize("restart", ["vehicle", "vehicle with no will", "server"])
def test_nothing_sets_off_by_itself_after_a_restart(driving, restart):
    if restart == "server":
        driving.restart()
        driving.publish_map(with_stretches())
        driving.run(30)
    else:
        if restart == "vehicle":
            driving.say(driving.will)
        driving.boot(OperatedVehicle(driving.vehicle.topic, driving.vehicle.pose))
    place = driving.vehicle.pose
    driving.run(400)
    assert (driving.vehicle.pose, driving.seen.reported["stopped"]) == (place, True)
    assert fate(driving.seen.commands["set_course"]) == ("deferred", "it sets off after a resume")
    driving.order("resume", 3)
    assert (driving.vehicle.speed_mps, driving.seen.reported["stopped"]) == (2.5, False)


def test_round_ends_at_the_next_hole_boundary():
    yard = Yard(("hole", 5, 30, {"number": 1}))
    yard.order("set_course", 5, course="loop")
    ending = yard.order("set_course", 2, course=None)
    assert fate(ending) == ("withheld", "moving")
    yard.run(30)
    assert (fate(ending), yard.seen.course) == (("done", None), None)
    assert 30 <= yard.vehicle.pose.x < 35


@pytest.mark.parametrize(
    ("course", "pose", "cause"),
    [("nowhere", Pose(), "no course 'nowhere'"), ("loop", Pose(25, 25), " m from")],
)
def test_course_that_cannot_be_driven_is_refused_with_the_cause(course, pose, cause):
    state, reason = fate(Yard(pose=pose).order("set_course", course=course))
    assert (state, cause in reason) == ("refused", True)


def test_settings_that_the_standard_lacks_are_unsupported():
    assert Yard().order("set_speed_reduction", percent=20).record.state == "unsupported"
