import json

import jsonschema
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock_core.errors import InputError
from paddock_fleet_protocol.definition import (
    DOWN,
    LAST_MS,
    UP,
    Ack,
    Command,
    Event,
    Headway,
    Position,
    Presence,
    Result,
    ServerAlive,
    Severity,
    Status,
)
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.ids import check_id
from paddock_fleet_protocol.link import Broker
from paddock_fleet_protocol.messages import (
    MAX_PAYLOAD_BYTES,
    Downlink,
    Dropped,
    Stamp,
    Stamper,
    Uplink,
    parse_arguments,
)
from paddock_fleet_protocol.reference import schema_of

V1, V2 = OWN_DIALECTS["v1"], OWN_DIALECTS["v2.1"]
POSITION, V1_UP, V1_DOWN = "fleet/v2/f/c/up/position", "cart/f/c/up", "cart/f/c/down"
STAMP = Stamp("m1", "b", 7, 1_798_200_000_000)
SCHEMAS = {b: jsonschema.Draft202012Validator(schema_of(b)) for b in (*UP.values(), *DOWN.values())}


def maybe(values):
    return st.none() | values


ids = st.text("abXY09_-", min_size=1, max_size=64)
names = st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=20)
percents, counts = st.floats(0, 100), st.integers(0, 2**53)
stamps = st.builds(Stamp, names, names, counts, st.integers(0, LAST_MS))
positions = st.builds(
    Position,
    lat=st.floats(-90, 90),
    lon=st.floats(-180, 180),
    heading_deg=maybe(st.floats(0, 360)),
    speed_mps=maybe(st.floats(0, 100)),
    course=maybe(names),
    hole=maybe(st.integers(0, 99)),
)
uplinks = st.one_of(
    positions,
    st.builds(
        Status,
        battery_pct=maybe(percents),
        stopped=maybe(st.booleans()),
        map_version=maybe(st.integers(0, 9) | names),
    ),
    st.builds(Event, names, st.sampled_from(Severity), maybe(names)),
    st.builds(Ack, names, st.sampled_from(Result), maybe(names)),
    st.builds(Presence, st.booleans(), maybe(names)),
)
v1_commands = st.one_of(
    st.builds(Command, names, counts, st.sampled_from(["emergency_stop", "resume"]), st.just({})),
    st.builds(
        Command, names, counts, st.just("set_course"), maybe(names).map(lambda n: {"course": n})
    ),
    st.builds(
        Command,
        names,
        counts,
        st.just("set_speed_reduction"),
        st.integers(0, 1000).map(lambda n: {"percent": n / 10}),
    ),
)
downlinks = st.one_of(
    v1_commands,
    st.builds(Headway, st.just("ahead"), st.floats(0.1, 60), names, st.floats(0, 1e6)),
    st.builds(ServerAlive, names),
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)


def v2(data=None, /, **envelope):
    head = {"v": "2.1", "msg_id": "m", "boot_id": "b", "seq": 1, "ts": 5}
    return json.dumps(head | {"data": {"lat": 1, "lon": 2} | (data or {})} | envelope).encode()


def v1(**fields):
    return json.dumps(
        {"t": "pos", "id": "m", "n": 1, "ts": 5, "lat": 1, "lon": 2} | fields
    ).encode()


@given(ids, ids, uplinks, stamps)
def test_a_v2_uplink_comes_back_whole_and_fits_its_schema(facility, cart, body, stamp):
    packet = V2.encode_up(facility, cart, body, stamp)
    stream = packet.topic.rpartition("/")[2]
    assert UP[stream] is type(body)
    assert OWN_DIALECTS.ingest(packet.topic, packet.payload) == Uplink(
        body,
        *msgspec.structs.astuple(stamp),
        stream=stream,
        dialect="v2.1",
        facility=facility,
        cart=cart,
    )
    SCHEMAS[type(body)].validate(json.loads(packet.payload))


@given(ids | st.just("all"), downlinks, stamps)
def test_a_v2_downlink_comes_back_whole_and_fits_its_schema(cart, body, stamp):
    packet = V2.encode_down("f", cart, body, stamp)
    assert OWN_DIALECTS.decode_down(packet.topic, packet.payload) == Downlink("f", cart, body)
    SCHEMAS[type(body)].validate(json.loads(packet.payload))


@given(positions, stamps)
def test_a_v1_position_loses_only_precision(position, stamp):
    packet = V1.encode_up("f", "c", position, stamp)
    back = OWN_DIALECTS.ingest(packet.topic, packet.payload)
    assert (back.seq, back.ts_ms) == (stamp.seq % 65536, stamp.ts_ms // 1000 * 1000)
    assert (back.data.lat, back.data.lon) == (position.lat, position.lon)
    fields = msgspec.structs.asdict
    assert fields(back.data) == pytest.approx(fields(position), abs=0.0051)


@given(v1_commands)
def test_a_v1_command_comes_back_whole(command):
    packet = V1.encode_down("f", "c", command, STAMP)
    assert OWN_DIALECTS.decode_down(packet.topic, packet.payload) == Downlink("f", "c", command)


@settings(max_examples=300)
@given(st.sampled_from([*Position.__struct_fields__, "seq", "v", "msg_id", "data"]), json_values)
def test_the_codec_and_the_schema_agree_on_any_value(key, value):
    payload = v2({key: value}) if key in Position.__struct_fields__ else v2(**{key: value})
    taken = isinstance(OWN_DIALECTS.ingest(POSITION, payload), Uplink)
    # JSON has no NaN, and to a schema 1.0 is an integer.
    plain = b"NaN" not in payload and not (isinstance(value, float) and value.is_integer())
    valid = SCHEMAS[Position].is_valid(json.loads(payload))
    assert taken == valid if plain else valid or not taken


@settings(max_examples=300)
@given(st.data())
def test_no_damage_makes_a_decoder_raise(data):
    command = Command("c1", 1, "set_speed_reduction", {"percent": 20})
    packets = [each.encode_up("f", "c", Position(1, 2, 3, 4), STAMP) for each in OWN_DIALECTS]
    packets += [each.encode_down("f", "c", command, STAMP) for each in OWN_DIALECTS]
    packet = data.draw(st.sampled_from(packets))
    start = data.draw(st.integers(0, len(packet.payload)))
    junk = data.draw(st.binary(max_size=4) | st.sampled_from([b"e999", b"9" * 5000, b"[" * 5000]))
    payload = packet.payload[:start] + junk + packet.payload[start + data.draw(st.integers(0, 3)) :]
    topic = data.draw(st.just(packet.topic) | names.map(lambda tail: packet.topic[:-3] + tail))
    for message in (OWN_DIALECTS.ingest(topic, payload), OWN_DIALECTS.decode_down(topic, payload)):
        assert not isinstance(message, Dropped) or message.reason != "dialect_error"


@pytest.mark.parametrize(
    ("wire", "body", "n"),
    [
        (
            '{"t":"pos","id":"m1","n":7,"ts":1798200000,"lat":37.1,"lon":127.1,"hd":90,"sp":10.8,'
            '"bt":81,"cs":"east","hl":3}',
            Position(37.1, 127.1, heading_deg=90, speed_mps=3, course="east", hole=3),
            7,
        ),
        ('{"t":"evt","id":"m1","n":7,"ts":1798200000,"code":"BUMPER"}', Event("BUMPER"), 7),
        (
            '{"t":"ack","id":"m1","n":7,"ts":1798200000,"cid":"c1","ok":true}',
            Ack("c1", Result.DONE),
            7,
        ),
        (
            '{"t":"ack","id":"m1","n":7,"ts":1798200000,"cid":"c1","ok":false}',
            Ack("c1", Result.REFUSED),
            7,
        ),
        ('{"t":"off"}', Presence(online=False), None),
    ],
)
def test_v1_uplinks_are_frozen(wire, body, n):
    packet = V1.encode_up("f", "c", body, STAMP, Status(battery_pct=81))
    assert (packet.topic, packet.payload.decode()) == (V1_UP, wire)
    message = OWN_DIALECTS.ingest(V1_UP, wire.encode())
    assert (message.dialect, message.data, message.seq) == ("v1", body, n)
    assert message.status == (Status(battery_pct=81) if "bt" in wire else None)


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        ('{"t":"cmd","cid":"c1","cn":41,"cmd":"ESTOP"}', Command("c1", 41, "emergency_stop")),
        ('{"t":"cmd","cid":"c1","cn":41,"cmd":"RESUME"}', Command("c1", 41, "resume")),
        (
            '{"t":"cmd","cid":"c1","cn":41,"cmd":"SLOW","arg":20}',
            Command("c1", 41, "set_speed_reduction", {"percent": 20.0}),
        ),
        (
            '{"t":"cmd","cid":"c1","cn":41,"cmd":"COURSE","arg":"east"}',
            Command("c1", 41, "set_course", {"course": "east"}),
        ),
        (
            '{"t":"cmd","cid":"c1","cn":41,"cmd":"COURSE","arg":null}',
            Command("c1", 41, "set_course", {"course": None}),
        ),
        ('{"t":"hw","d":12.5}', Headway("ahead", 1, gap_m=12.5)),
        ('{"t":"hw","d":null}', Headway("none", 1)),
    ],
)
def test_v1_downlinks_are_frozen(wire, body):
    packet = V1.encode_down("f", "c", body, STAMP)
    assert (packet.topic, packet.payload.decode()) == (V1_DOWN, wire)
    assert packet.qos == isinstance(body, Command)
    assert OWN_DIALECTS.decode_down(V1_DOWN, wire.encode()).data == body


def test_v1_says_nothing_that_it_has_no_word_for():
    unsaid = Status(), Presence(online=True), Ack("c1", Result.DEFERRED)
    assert [V1.encode_up("f", "c", body, STAMP) for body in unsaid] == [None] * 3
    unsaid = ServerAlive("i"), Command("c1", 1, "proceed"), Command("c1", 1, "load_map")
    assert [V1.encode_down("f", "c", body, STAMP) for body in unsaid] == [None] * 3
    assert V1.encode_down("f", "all", Command("c1", 1, "emergency_stop"), STAMP) is None


@pytest.mark.parametrize(("topic", "body"), [(POSITION, v2({"x": [1]}, y=2)), (V1_UP, v1(x=[1]))])
def test_unknown_keys_are_ignored_and_a_missing_speed_is_unknown(topic, body):
    assert OWN_DIALECTS.ingest(topic, body).data == Position(1, 2, speed_mps=None)


@pytest.mark.parametrize(
    "ts",
    [1798200000123, 1798200000123.2, "2026-12-25T12:00:00.123Z", "2026-12-25T21:00:00.123+09:00"],
)
def test_ts_is_milliseconds_or_iso_8601_with_an_offset(ts):
    assert OWN_DIALECTS.ingest(POSITION, v2(ts=ts)).ts_ms == 1798200000123


@pytest.mark.parametrize(
    ("topic", "payload", "reason", "named"),
    [
        (POSITION, b"", "malformed", "truncated"),
        (POSITION, b"\xff\xfe", "malformed", "malformed"),
        (POSITION, b"[]", "malformed", "object"),
        (POSITION, v2({"lat": "1"}), "malformed", "lat"),
        (POSITION, v2().replace(b'"lon"', b'"lng"'), "malformed", "lon"),
        (POSITION, v2({"lat": 90.1}), "invalid", "lat"),
        (POSITION, v2({"speed_mps": float("nan")}), "invalid", "NaN"),
        (POSITION, v2({"course": "a\0"}), "invalid", "course"),
        (POSITION, v2(seq=-1), "invalid", "seq"),
        (POSITION, v2(v="2.0"), "invalid", "2.0"),
        (POSITION, v2(ts="2026-12-25T12:00:00"), "invalid", "timezone"),
        (POSITION, v2(ts="0001-01-01T00:00:00+09:00"), "invalid", "1970"),
        (POSITION, v2(pad="x" * MAX_PAYLOAD_BYTES), "too_large", "65536"),
        ("fleet/v2/f/c/up/speed", v2(), "malformed", "position"),
        (f"{POSITION}/", v2(), "malformed", "must be fleet/v2/f/c/up/position"),
        ("fleet/v2/f/all/up/position", v2(), "malformed", "cart id"),
        ("fleet/v2/f f/c/up/position", v2(), "malformed", "facility id"),
        ("fleet/v3/f/c/up/position", v2(), "malformed", "no dialect"),
        (V1_UP, v1(t="new"), "malformed", "new"),
        (V1_UP, v1(n=65536), "invalid", "n"),
        (V1_UP, v1(sp=float("inf")), "invalid", "Infinity"),
        (V1_DOWN, v1(), "malformed", "/up"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_what_is_dropped_has_its_reason(topic, payload, reason, named):
    dropped = OWN_DIALECTS.ingest(topic, payload)
    assert dropped.reason == reason
    assert named in dropped.detail


@pytest.mark.parametrize("text", ["", "all", "a/b", "+", "#", "a.b", "é", "a\n", "x" * 65])
def test_an_id_cannot_change_a_topic(text):
    with pytest.raises(InputError, match="is no cart id"):
        check_id(text, "cart")


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        ("fly", {}, "no command 'fly'"),
        ("set_speed_reduction", {"percent": 101}, "percent"),
        ("set_speed_reduction", {"percent": float("nan")}, "percent"),
        ("set_speed_reduction", {"percent": True}, "percent"),
        ("set_course", {}, "course"),
        ("load_map", {"version": 1, "sha256": "ab", "url": "u"}, "sha256"),
    ],
)
def test_bad_arguments_are_named_and_fail_the_schema(name, args, cause):
    with pytest.raises(InputError, match=cause):
        parse_arguments(name, args)
    packet = V2.encode_down("f", "c", Command("c1", 1, name, args), STAMP)
    assert SCHEMAS[Command].is_valid(json.loads(packet.payload)) == (name == "fly")


def test_the_guide_s_samples_are_accepted_as_that_cart_s():
    for name, entry in OWN_DIALECTS.connection_guide("f", "c", 0)["dialects"].items():
        message = OWN_DIALECTS.ingest(entry["sample"]["topic"], entry["sample"]["payload"].encode())
        assert (message.dialect, message.facility, message.cart) == (name, "f", "c")


def test_stamps_rise_and_differ_between_boots():
    first, second = Stamper("a"), Stamper("b")
    made = [first.next(0), first.next(0), second.next(0)]
    assert [stamp.seq for stamp in made] == [1, 2, 1]
    assert len({stamp.msg_id for stamp in made}) == 3


def test_a_broker_s_address_may_leave_out_scheme_and_port():
    assert Broker.from_url("localhost") == Broker("localhost", 1883)
    assert Broker.from_url("MQTT://[::1]:1900/") == Broker("::1", 1900)
    assert Broker.from_url("mqtts://localhost").port == 8883


@pytest.mark.parametrize("url", ["", "http://h", "mqtt://h:99999", "mqtt://u:p@h", "h:x", "a..b"])
def test_a_bad_broker_address_is_refused(url):
    with pytest.raises(InputError, match="broker"):
        Broker.from_url(url)


def test_an_empty_v1_course_is_none():
    assert OWN_DIALECTS.ingest(V1_UP, v1(cs="")).data == Position(1, 2)
    assert {OWN_DIALECTS.ingest(V1_UP, v1(cs=cs)).reason for cs in ("a\0", "a" * 129)} == {
        "invalid"
    }
