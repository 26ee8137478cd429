import json
import tracemalloc

import pytest
from floor_rig import KEY, A, Floor, datagram, signed
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock_core.geometry import Pose
from paddock_core.site.floor import ClaimPhase, FloorDevice
from paddock_floor import counters
from paddock_floor.config import MAX_NAME_BYTES, MAX_PEERS
from paddock_floor.heartbeat import MAX_NUMBER, VERSION, Drop, Heartbeat, decode, encode
from paddock_floor.resources import MAX_MAP_BYTES, MAX_RESOURCE_BYTES, canonical
from paddock_floor.rules import master
from paddock_ros.topics import FLOOR_STATUS

CLAIM = {"mittel": A, "phase": "besetzt", "ort": None}
BODY = datagram(**CLAIM)[65:]


def padded(size):
    return signed(BODY.ljust(size - 65))


def test_the_wire_format_is_exact_both_ways():
    heard = decode(datagram(), KEY, "standort")
    device = FloorDevice(
        "1007",
        "eg",
        Pose(3.2, 1),
        False,
        "punkt:eg/buero 2",
        ClaimPhase.UNDER_WAY,
        1798200000123,
        0,
        "0.1.0",
    )
    assert heard == Heartbeat(1798190000, 412, device, "punkt:eg/buero 2")
    again = encode(heard, KEY, "standort")
    assert again == signed(again[65:])
    assert list(json.loads(again[65:]).items()) == list(json.loads(datagram()[65:]).items())


@pytest.mark.parametrize(
    "data",
    [
        padded(1200),
        datagram(neu={"x": [1]}, fassung=2),
        datagram(mittel=None, phase=None, seit=None, ort=None),
        datagram()[:64].upper() + datagram()[64:],
        datagram(seit=1798200000123.456),
    ],
    ids=["1200 bytes", "unknown key", "no claim", "upper-case digest", "unrounded ms"],
)
def test_what_another_implementation_may_send_is_taken(data):
    assert decode(data, KEY, "standort").device.serial == "1007"


def test_the_longest_names_and_numbers_fit_one_datagram():
    names = ("x" * size for size in (MAX_NAME_BYTES, MAX_MAP_BYTES, MAX_RESOURCE_BYTES))
    serial, map_name, resource = names
    far = Pose(-9999999.999, -9999999.999, -3.142)
    claim = resource, ClaimPhase.REGISTERED, MAX_NUMBER, -1_000_000, VERSION
    beat = Heartbeat(
        MAX_NUMBER, MAX_NUMBER, FloorDevice(serial, map_name, far, False, *claim), resource
    )
    assert decode(encode(beat, KEY, serial), KEY, serial) == beat


BAD = {
    "bad_signature": [datagram(b"another key", **CLAIM), datagram()[:65] + BODY, signed(BODY, b"")],
    "other_group": [datagram(gruppe="lager", **CLAIM)],
    "replay": [datagram(nr=n, **CLAIM) for n in (411, 412)] + [datagram(boot=5, nr=999, **CLAIM)],
    "malformed": [
        b"",
        BODY,
        padded(1201),
        signed(BODY).replace(b".", b":", 1),
        *map(signed, (b"", b"[]", b"{}", BODY[:-1], BODY.replace(b"1007", b"\xff"), b"[" * 1100)),
        signed(BODY[:-1] + b',"x":' + b"[" * 900),
        signed(datagram(nr=500)[65:].replace(b"3.2", b"1e999")),
        *(
            datagram(**CLAIM | {"nr": 500} | change)
            for change in (
                *({"kennung": value} for value in ("", None, 7, "\x1b[2J", "\ud800")),
                *({"nr": value} for value in (-1, "500", True, 2**64, 500.5)),
                *(
                    {"ort": {"karte": "eg", "x": x, "y": 0, "yaw": 0}}
                    for x in (float("nan"), 1e300)
                ),
                *({"ort": {}}, {"phase": "weg"}, {"seit": None}, {"mittel": 5}, {"prio": "1"}),
            )
        ),
    ],
}


@pytest.mark.parametrize("reason", BAD)
def test_a_bad_datagram_is_counted_and_changes_nothing(reason):
    floor = Floor()
    robot = floor.robot("1").want(A)
    robot.hear(datagram())
    floor.run(1)
    sent = len(robot.sent)
    for data in BAD[reason]:
        robot.hear(data)
    floor.run(1)
    assert robot.dropped == {reason: len(BAD[reason])}
    assert (robot.advice, len(robot.sent)) == ("GO", sent)
    (peer,) = robot.status.peers
    assert (peer.resource, peer.silent_s > 1) == ("punkt:eg/buero 2", True)
    robot.hear(datagram(nr=413, **CLAIM))
    assert robot.advice == "WAIT"


def test_without_a_key_nothing_is_believed():
    assert decode(signed(BODY, b""), b"", "standort") is Drop.BAD_SIGNATURE


_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)


@settings(max_examples=100)
@given(st.dictionaries(st.sampled_from(list(json.loads(BODY))), _SCALARS, max_size=2))
def test_any_signed_value_is_either_dropped_or_can_be_recorded(changes):
    floor = Floor()
    robot = floor.robot("1")
    robot.hear(datagram(**CLAIM | changes))
    robot.want(A)
    floor.run(0.1)
    assert len(robot.status.peers) + sum(robot.dropped.values()) <= 1
    assert FLOOR_STATUS.codec.decode(FLOOR_STATUS.codec.encode(robot.status)) == robot.status


@given(st.text(max_size=20))
def test_a_canonical_name_stays_as_it_is(name):
    assert canonical(canonical(f"punkt:{name}")) == canonical(f"punkt:{name}")


def test_digits_compare_as_numbers():
    assert [master(s) for s in (["1007", "999"], ["A10", "A9"], ["x", "²", "7"], [])] == [
        "999",
        "A9",
        "7",
        None,
    ]


@pytest.mark.parametrize("boots", [(1, 2), (1, 1)])
def test_twins_raise_an_alarm_that_ends_with_one_of_them(boots):
    floor = Floor()
    twins = [floor.robot("7", (n, 9), boot) for n, boot in enumerate(boots)]
    witness = floor.robot("8")
    floor.run(12)
    assert all("serial number 7" in twin.status.alarms[0] for twin in twins)
    assert len(witness.status.alarms) == (boots[0] != boots[1])
    floor.robots.remove(twins[0])
    floor.run(32)
    assert twins[1].status.alarms == witness.status.alarms == ()
    assert sum("serial number 7" in line for line in twins[1].log) == 1


def test_a_restart_is_no_twin_even_with_a_recording_of_the_boot_before():
    floor = Floor()
    before, witness = floor.robot("7"), floor.robot("8")
    floor.run(20)
    floor.robots.remove(before)
    floor.robot("7", boot=2).want(A)
    for data in before.sent:
        witness.hear(data)
        floor.run(2)
    assert (witness.status.alarms, witness.dropped) == ((), {"replay": len(before.sent)})
    assert witness.status.peers[0].resource == A


def test_memory_and_log_stay_bounded_under_a_flood_and_the_holder_is_kept(monkeypatch):
    monkeypatch.setattr(counters, "MAX_SERIALS", 2 * MAX_PEERS)
    floor = Floor()
    robot = floor.robot("1")

    def flood(waves):
        for wave in waves:
            floor.now_s += 31
            robot.take(robot.component.tick(floor.now_s))
            robot.log.clear()
            robot.hear(datagram(nr=wave, **CLAIM))
            for n in range(300):
                name = f"{wave}-{n}"
                robot.hear(datagram(kennung=name, mittel=name))
                robot.hear(datagram(boot=wave * 300 + n))
                robot.hear(name.encode())

    tracemalloc.start()
    try:
        flood(range(3))
        filled = tracemalloc.get_traced_memory()[0]
        flood(range(3, 6))
        grown = tracemalloc.get_traced_memory()[0] - filled
    finally:
        tracemalloc.stop()
    assert grown < 100_000
    assert sum("Dropped" in line for line in robot.log) <= 3
    floor.air.clear()
    floor.run(1)
    assert len(robot.status.peers) == MAX_PEERS
    assert robot.dropped == {"malformed": 1800, "replay": 1800, "too_many_peers": 270}
    assert robot.want(A).verdict == ("WAIT", "besetzt", "1007")
