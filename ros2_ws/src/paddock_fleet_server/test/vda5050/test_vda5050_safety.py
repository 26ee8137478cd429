"""Operating modes, pinned frames, refused pauses and states with unreadable fields."""

import json
import math

import pytest
from operated_vehicle import Habits, OperatedVehicle
from virtual_fleet import fate
from virtual_yard import PREFIXES, START, STOP, Yard, with_stretches
from wire_cart import FRAME

from paddock_core.geometry import Pose
from paddock_core.site.geodesy import LocalFrame, TangentPlane
from paddock_fleet_server.domain.records import FacilityMemory

MODES = ["MANUAL", "SERVICE", "TEACHIN"]


@pytest.mark.parametrize("mode", MODES)
def test_course_is_withheld_with_the_mode_and_needs_a_new_command(mode):
    yard = Yard()
    yard.switch(mode)
    sent = len(yard.bodies("instantActions"))
    for name, args in (("set_course", {"course": "loop"}), ("resume", {}), ("proceed", {})):
        assert fate(yard.order(name, **args)) == ("withheld", f"it is in {mode} mode")
    assert len(yard.bodies("instantActions")) == sent
    yard.switch("AUTOMATIC")
    yard.run(400)
    assert (yard.bodies("order"), yard.vehicle.pose) == ([], START)
    assert fate(yard.order("set_course", 2, course="loop")) == ("done", None)
    assert yard.vehicle.speed_mps > 0


@pytest.mark.parametrize("back_before_it_arrives", [False, True])
def test_key_turned_while_a_course_is_on_its_way_starts_nothing(back_before_it_arrives):
    yard = Yard()
    course = yard.give(yard, "set_course", course="loop")
    yard.switch("SERVICE")
    if not back_before_it_arrives:
        yard.run(2)
    yard.switch("AUTOMATIC")
    yard.run(60)
    assert (fate(course), yard.vehicle.pose) == (("refused", "it is in SERVICE mode"), START)


@pytest.mark.parametrize("mode", MODES)
def test_vehicle_taken_out_of_automatic_on_its_course_waits_for_a_resume(driving, mode):
    driving.switch(mode)
    place, orders = driving.vehicle.pose, len(driving.bodies("order"))
    driving.run(5)
    driving.switch("AUTOMATIC")
    driving.run(400)
    assert (driving.vehicle.pose, len(driving.bodies("order"))) == (place, orders)
    driving.order("resume", 2)
    assert driving.vehicle.speed_mps > 0


@pytest.mark.parametrize("hindrance", ["SERVICE", "another map"])
def test_order_from_before_a_restart_of_the_server_is_cancelled_too(driving, hindrance):
    driving.restart()
    if hindrance == "SERVICE":
        driving.switch(hindrance)
    else:
        driving.vehicle.map_id = "upstairs"
        driving.report()
    driving.run(3)
    place, driving.vehicle.map_id = driving.vehicle.pose, "site"
    driving.switch("AUTOMATIC")
    driving.run(60)
    assert (driving.vehicle.pose, driving.vehicle.has_order) == (place, False)
    driving.order("resume", 3)
    assert driving.vehicle.speed_mps > 0


def test_resume_from_before_the_key_was_turned_starts_nothing(driving):
    driving.order(STOP, 2)
    driving.deaf = True
    driving.order("resume")
    driving.switch("MANUAL")
    driving.switch("AUTOMATIC")
    driving.deaf, place = False, driving.vehicle.pose
    driving.run(60)
    assert driving.vehicle.pose == place


def test_semiautomatic_vehicle_takes_a_course():
    yard = Yard()
    yard.switch("SEMIAUTOMATIC")
    assert fate(yard.order("set_course", course="loop")) == ("done", None)


def test_stop_refused_in_manual_is_not_repeated_until_the_key_is_turned():
    yard = Yard()
    yard.switch("MANUAL")
    assert yard.order(STOP, 700).record.state == "refused"
    assert yard.actions().count("startPause") == 1
    yard.switch("AUTOMATIC")
    yard.run(1)
    assert (yard.vehicle.paused, yard.critical()) == (True, [])


@pytest.mark.parametrize("manner", ["refuses", "ignores", "is switched off"])
def test_stop_to_a_vehicle_parked_in_manual_is_critical_only_once_it_is_driven(manner):
    yard = Yard()
    yard.switch("MANUAL")
    yard.deaf = manner != "refuses"
    if manner == "is switched off":
        yard.say(yard.will)
        yard.vehicle.advance = lambda *_: []
    yard.order(STOP, 400)
    assert yard.critical() == []
    assert yard.view(yard).state in ("stop_refused", "stop_unconfirmed")
    yard.report(driving=True, velocity={"vx": 1})
    assert "moving_under_stop" in yard.critical()


def moved_origin(east_m, north_m):
    document = json.loads(with_stretches())
    document["origin"] = FRAME.to_geodetic(east_m, north_m)[::-1]
    return json.dumps(document).encode()


@pytest.mark.parametrize("restart", [False, True])
def test_map_with_another_origin_does_not_move_the_road(restart):
    yard = Yard()
    yard.publish_map(moved_origin(2, 3), 2)
    if restart:
        yard.restart()
        yard.run(31)
    yard.order("set_course", 60, course="spur")
    assert yard.vehicle.pose.point == pytest.approx((30, -20), abs=0.01)


def far_place(yard):
    yard.vehicle.pose = Pose(4000, 4000)
    yard.report()
    return yard.seen.position.lat, yard.seen.position.lon


def test_vehicle_far_from_the_origin_is_placed_by_true_metres():
    true, flat = (kind(FRAME.lat, FRAME.lon) for kind in (TangentPlane, LocalFrame))
    place = far_place(Yard())
    assert true.to_local(*place) == pytest.approx((4000, 4000), abs=0.001)
    assert math.dist(flat.to_local(*place), (4000, 4000)) > 1


@pytest.mark.parametrize("maker", ["acme", "other"])
def test_database_from_before_the_pins_keeps_its_frame_to_the_millimetre(maker):
    yard = Yard(maker=maker)
    yard.commit()
    yard.records = {key: r for key, r in yard.records.items() if key[0] is not FacilityMemory}
    yard.restart()
    yard.publish_map(moved_origin(2, 3), 2)  # before the vehicle is heard again
    for _ in range(2):
        if maker == "acme":
            assert FRAME.to_local(*far_place(yard)) == pytest.approx((4000, 4000), abs=0.001)
        else:
            origin = LocalFrame(*FRAME.to_geodetic(10, 0))
            assert origin.to_local(*far_place(yard)) == pytest.approx((-4000, 4000), abs=0.001)
        yard.restart()


@pytest.mark.parametrize("restart", [False, True])
def test_vehicle_on_another_floor_is_not_drawn_and_gets_no_course(restart):
    yard = Yard()
    if restart:
        yard.restart()
    yard.boot(OperatedVehicle(yard.vehicle.topic, Pose(9, 0), map_id="upstairs"))
    course = yard.order("set_course", 30, course="loop")
    assert fate(course) == ("withheld", "it is on the map 'upstairs', not on 'site'")
    assert (yard.bodies("order"), yard.events()) == ([], ["OTHER_MAP"])
    assert yard.seen.position_within(30, yard.now.s) is None


def test_vehicle_that_changes_its_map_under_way_loses_its_order(driving):
    driving.vehicle.map_id = "upstairs"
    driving.report()
    driving.run(2)
    assert not driving.vehicle.has_order
    driving.vehicle.map_id = "site"
    driving.run(60)
    assert driving.vehicle.speed_mps == 0


def test_setting_replaces_a_pinned_origin_and_map_id():
    yard = Yard(map_id="upstairs")
    lat, lon = FRAME.to_geodetic(1, 0)
    yard.prefixes = [f"uagv/v2/acme=east,{lat},{lon}, map=ground floor", PREFIXES[1]]
    yard.restart()
    yard.boot(OperatedVehicle(yard.vehicle.topic, START, map_id="ground floor"))
    yard.order("set_course", 60, course="spur")
    assert yard.vehicle.pose.point == pytest.approx((29, -20), abs=0.01)


def test_refused_pause_is_followed_by_a_cancellation_and_then_confirmed():
    yard = Yard(habits=Habits(refuses_pause=True))
    yard.order("set_course", 5, course="loop")
    start, stop = yard.vehicle.pose, yard.order(STOP, 0.25)
    assert (stop.record.state, yard.critical()) == ("refused", ["stop_refused"])
    yard.run(900)
    assert start.distance_to(yard.vehicle.pose) < 2
    assert yard.actions()[-3:] == ["startPause", "cancelOrder", "startPause"]
    assert (yard.seen.stop_state, yard.critical()) == ("confirmed", [])
    yard.order("resume", 3)
    assert yard.vehicle.speed_mps > 0


@pytest.mark.parametrize("status", [None, "WAITING", "FINISHED"])
def test_vehicle_that_drives_on_through_a_pause_has_its_order_cancelled(status):
    class Heedless(OperatedVehicle):
        def _act(self, action):
            if action["actionType"] != "startPause":
                super()._act(action)
            elif status:
                self.actions.append({"actionId": action["actionId"], "actionStatus": status})

    yard = Yard(kind=Heedless)
    yard.order("set_course", 5, course="loop")
    yard.order(STOP, 7)
    assert (yard.vehicle.speed_mps, yard.vehicle.has_order) == (0, False)


def test_pause_that_a_resume_is_about_to_end_confirms_no_later_stop(driving):
    driving.order(STOP, 2)
    driving.give(driving, "resume")
    stop = driving.give(driving, STOP)
    driving.report()
    assert stop.record.state == "sent"
    driving.run(2)
    assert fate(stop) == ("done", None)


def test_vehicle_that_pauses_keeps_its_order(driving):
    driving.order(STOP, 600)
    assert driving.vehicle.has_order
    assert driving.actions()[-1:] == ["startPause"]


def changed(state, path, value):
    *parents, last = path.split(".")
    body = part = json.loads(state.payload)
    for key in parents:
        part = part[key]
    part[last] = value
    return body


@pytest.mark.parametrize(
    ("path", "value"),
    [
        *(("batteryState.batteryCharge", each) for each in (100.4, -1, None, math.nan, "80")),
        ("batteryState", None), ("agvPosition", None), ("agvPosition", {}),
        ("agvPosition.x", None), ("agvPosition.y", 1e300), ("agvPosition.theta", None),
        ("agvPosition.mapId", None), ("velocity.vx", math.inf), ("velocity", []),
        ("timestamp", "yesterday"), ("timestamp", None), ("headerId", -1), ("version", 2),
        ("errors", None), ("errors", [None, {"errorType": None}]), ("nodeStates", None),
        ("orderId", None), ("operatingMode", None), ("driving", None), ("actionStates", [7]),
        ("safetyState.fieldViolation", "no"),
    ],
)  # fmt: skip
def test_unreadable_field_hides_neither_its_e_stop_nor_a_confirmation(driving, path, value):
    vehicle, stop = driving.vehicle, driving.give(driving, STOP)
    vehicle.e_stop = "MANUAL"
    state = vehicle.hear(*driving.sent[-1], driving.now_ms())
    assert driving.say(state, **changed(state, path, value)) is None
    assert (fate(stop), "E_STOP" in driving.events()) == (("done", None), True)
    assert ("battery_pct" in driving.seen.reported) != path.startswith("battery")
    assert (driving.seen.position.speed_mps == 0) == (
        not path.startswith("agvPosition") or path.endswith("theta")
    )
    assert driving.report() is None


def test_traffic_names_the_fields_that_were_taken_as_unknown(driving):
    driving.report(batteryState={"batteryCharge": 100.4}, timestamp="noon")
    driving.commit()
    detail = "unreadable, and taken as unknown: batteryState.batteryCharge, timestamp"
    assert detail in [row["detail"] for row in driving.rows]


def test_stop_is_not_confirmed_by_a_state_that_does_not_say_whether_it_drives(driving):
    stop = driving.give(driving, STOP)
    finished = [{"actionId": stop.record.id, "actionStatus": "FINISHED"}]
    driving.report(paused=True, driving=None, velocity=None, actionStates=finished)
    assert stop.record.state == "sent"


def test_vehicle_that_drives_with_no_position_is_known_to_move():
    yard = Yard()
    yard.report(agvPosition=None, driving=True)
    assert yard.seen.moves(yard.now.s)


def test_vehicle_that_leaves_paused_out_does_not_stay_stopped_after_a_resume():
    class Terse(OperatedVehicle):
        def _state_fields(self):
            return super()._state_fields() | {"paused": None}

    yard = Yard(kind=Terse)
    for name, stopped in ((STOP, True), ("resume", None)):
        assert fate(yard.order(name, 2)) == ("done", None)
        assert yard.seen.reported.get("stopped") is stopped


def test_old_state_that_comes_in_the_same_instant_as_a_new_one_confirms_nothing(driving):
    stop, state = driving.give(driving, STOP), driving.vehicle.state(driving.now_ms())
    driving.report()
    driving.ms -= 1
    finished = [{"actionId": stop.record.id, "actionStatus": "FINISHED"}]
    assert driving.say(state, paused=True, driving=False, actionStates=finished) == "regression"
    assert stop.record.state == "sent"


def test_field_violation_opens_one_alarm_each_time_it_begins(driving):
    for _ in range(2):
        driving.vehicle.field_violation = True
        driving.run(1)
        (alarm,) = driving.site.alarms
        assert (alarm.subject, alarm.severity) == ("FIELD_VIOLATION", "warning")
        driving.site.alarms.acknowledge(alarm.id, "kim", driving.now)
        driving.run(90)
        assert driving.alarms() == []
        driving.vehicle.field_violation = False
        driving.run(1)


def test_vehicle_that_ignores_a_speed_zone_opens_an_alarm():
    yard = Yard(("speed_zone", 5, 40, {"limit_kmh": 3.6}))
    yard.order("set_course", 10, course="loop")
    for events in ([], ["TOO_FAST"]):
        yard.report(velocity={"vx": 2})
        assert yard.events() == events


def test_state_that_has_grown_past_64_kib_still_confirms_a_stop_and_is_cleared(driving):
    old = {"actionId": "old", "actionType": "stateRequest", "actionStatus": "FINISHED"}
    driving.vehicle.actions += [old] * 1000
    assert len(driving.vehicle.state(0).payload) > 2**16
    assert fate(driving.order(STOP, 2)) == ("done", None)
    driving.run(2)
    assert (driving.vehicle.actions, driving.vehicle.speed_mps) == ([], 0)


@pytest.mark.parametrize(
    "payload", [b"", b"{}", b"[]", b"{", b"[" * 50_000, b" " * (2**20 + 1)], ids=len
)
def test_what_is_no_state_at_all_is_dropped(driving, payload):
    packet = driving.vehicle.state(0)
    assert driving.say(type(packet)(packet.topic, payload, 0)) in ("malformed", "too_large")


def test_stop_that_a_restart_interrupts_is_sent_again_and_blames_no_dialect(driving):
    driving.deaf = True
    driving.order(STOP)
    driving.restart()
    assert driving.seen.commands[STOP].record.reason.startswith("the server cannot reach")
    assert not list(driving.site.alarms)
    driving.deaf = False
    driving.run(3)
    assert (driving.vehicle.speed_mps, driving.seen.stop_state) == (0, "confirmed")
