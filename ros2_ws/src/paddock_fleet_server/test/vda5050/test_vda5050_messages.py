"""How VDA 5050 messages are addressed, read and written."""

import json
import math
import re
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from virtual_fleet import FACILITIES, fate
from virtual_yard import PREFIXES, STOP, Yard
from wire_cart import FRAME, V2Cart

import paddock_fleet_server
from paddock_core.errors import InputError
from paddock_core.geometry import Pose
from paddock_fleet_protocol.vda5050.codec import Vda5050
from paddock_fleet_protocol.vda5050.prefixes import parse_prefixes


def test_no_part_of_the_server_but_its_own_folder_names_the_standard():
    root = Path(paddock_fleet_server.__file__).parent
    for path in [*root.rglob("*.py"), *root.rglob("*.js")]:
        if path.parent.name != "vda5050":
            assert not re.search("vda.?5050", path.read_text(), re.IGNORECASE), path


def test_frame_that_is_moved_and_turned_is_laid_on_the_map_both_ways():
    yard = Yard(maker="other", pose=Pose(0, -5, -math.pi / 2))
    position = yard.seen.position
    assert FRAME.to_local(position.lat, position.lon) == pytest.approx((15, 0), abs=0.01)
    assert position.heading_deg == pytest.approx(90)
    yard.order("set_course", 60, course="spur")
    assert yard.vehicle.pose.point == pytest.approx((-20, -20), abs=0.01)


def test_retired_vehicle_is_forgotten_so_a_stop_for_its_successor_goes_to_every_prefix(driving):
    driving.site.retire(driving.seen, driving.now)
    driving.site.commands.stop(driving.site.admit("agv"), "kim", driving.now)
    driving.run(0.25)
    assert driving.vehicle.paused
    assert any(topic == "uagv/v2/other/agv/instantActions" for topic, _ in driving.sent)


def test_thirty_seconds_between_states_keep_it_online_and_delay_no_course():
    yard = Yard(visualization_s=None)
    yard.run(200)
    assert (yard.seen.online, yard.alarms(), yard.seen.session.number) == (True, [], 2)
    assert fate(yard.order("set_course", 2, course="loop")) == ("done", None)
    yard.wait(71)
    assert not yard.seen.online


def test_will_with_its_stale_header_takes_it_offline_and_a_retained_one_does_not(driving):
    driving.deaf = True
    assert driving.say(driving.will, retained=True) is None
    assert driving.seen.online
    assert driving.say(driving.will) is None
    assert not driving.seen.online


def test_headers_count_for_each_topic(driving):
    state = driving.vehicle.state(driving.now_ms())
    assert driving.say(state, headerId=900) is None
    assert driving.say(state, headerId=900) == "duplicate"
    assert driving.say(state, headerId=899) == "regression"
    (picture,) = driving.vehicle.advance(0, 0) or driving.vehicle.advance(1, driving.now_ms())
    assert (picture.topic[-13:], driving.say(picture)) == ("visualization", None)


@pytest.mark.parametrize(
    "stamp",
    [
        "2026-12-25T12:00:00.12Z", "2026-12-25T12:00:00.120000000Z", "2026-12-25t12:00:00.120z",
        "2026-12-25T13:00:00.120+01:00", "2026-12-25T07:00:00.120-0500", "2026-12-25T12:00:00.120",
        "2026-12-25 12:00:00,12", "20261225T120000.12Z", 1798200000.12, 1798200000120,
    ],
)  # fmt: skip
def test_usual_spellings_of_a_timestamp_and_unknown_keys_are_read(stamp):
    body = json.dumps({"timestamp": stamp, "novel": {"key": [1]}}).encode()
    message = Vda5050(PREFIXES, FACILITIES).decode_up("uagv/v2/acme/a/visualization", body)
    assert message.ts_ms == 1798200000120


def test_each_error_of_the_vehicle_opens_one_alarm(driving):
    driving.vehicle.errors = [{"errorType": "lidar", "errorLevel": "FATAL"}]
    driving.run(20)
    (alarm,) = driving.site.alarms
    assert (alarm.text, alarm.severity) == ("lidar", "critical")
    driving.site.alarms.acknowledge(alarm.id, "kim", driving.now)
    driving.run(20)
    assert driving.alarms() == []


def test_foreign_vehicle_is_the_leader_of_a_paddock_cart(driving):
    cart = V2Cart(driving, "own")
    cart.at(2, 0, 1, 90, "loop")
    driving.run(1.25)
    assert driving.cart(cart).headway.leader == "agv"


@pytest.mark.parametrize(
    ("facility", "prefixes"),
    [("east", {"uagv/v2/acme", "uagv/v2/other"}), ("west", {"paddock/v2/west"})],
)
def test_stop_for_a_cart_never_heard_goes_to_every_prefix_of_its_facility(facility, prefixes):
    yard = Yard()
    site = yard.fleet.facilities[facility]
    stop = site.commands.stop(site.admit("new"), "kim", yard.now)
    yard.run(0.25)
    reached = {topic.partition("/new/")[0] for topic, body in yard.sent if b"startPause" in body}
    assert (stop.record.state, reached) == ("sent", prefixes)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("uagv/v2/acme", "expected INTERFACE"), ("uagv/v2/+=east", "no wildcard"),
        ("fleet/v2/x=east", "outside v1's"), ("a/v2/b=north", "none of this server's"),
        ("a/v2/b=east,1,map=x", "expected"), ("a/v2/b=east,x,1", "must be numbers"),
        ("a/v2/b=east,nan,1", "within"), ("paddock/v2=east", "the start of another"),
    ],
)  # fmt: skip
def test_bad_prefix_is_refused_with_the_cause(setting, cause):
    with pytest.raises(InputError, match=cause):
        parse_prefixes([setting], FACILITIES)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@settings(max_examples=200)
@given(st.data())
def test_state_with_any_value_in_any_field_is_taken_or_dropped(data):
    yard = Yard()
    yard.order("set_course", course="loop")
    packet = yard.vehicle.state(yard.now_ms())
    body = part = json.loads(packet.payload)
    key = data.draw(st.sampled_from(sorted(part)))
    if isinstance(part[key], dict):
        part, key = part[key], data.draw(st.sampled_from(sorted(part[key])))
    part[key] = data.draw(JSON)
    assert yard.say(packet, **body) in (None, "malformed", "invalid", "regression")
    yard.order(STOP)
    assert yard.vehicle.paused


@pytest.mark.reference
def test_what_is_sent_passes_the_official_schemas(reference_data):
    yard = Yard(("speed_zone", 10, 40, {"limit_kmh": 5}))
    yard.order("set_course", 60, course="loop")
    yard.order(STOP)
    yard.order("set_course", course=None)
    yard.order("resume", 5)
    kinds = {body["actions"][0]["actionType"] for body in yard.bodies("instantActions")}
    assert kinds == {"stateRequest", "startPause", "stopPause", "cancelOrder"}
    own = {"state": [json.loads(yard.vehicle.state(0).payload)]}
    for name in ("order", "instantActions", "state"):
        schema = json.loads((reference_data / f"vda5050/{name}.schema").read_text())
        bodies = own.get(name) or yard.bodies(name)
        for body in bodies:
            jsonschema.validate(body, schema)
        if name not in own:
            assert [body["headerId"] for body in bodies] == list(range(len(bodies)))
