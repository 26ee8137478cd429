import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.errors import InputError
from paddock_core.settings.recorder import FoxgloveSettings
from paddock_core.signals import Stop, Velocity
from paddock_ros import topics
from paddock_telemetry.access import Access, access_with_key
from paddock_telemetry.commands import ALLOWED, MAX_PER_SECOND, Cause, Gate, RefusedError


def outcome(gate, topic, data=b"{}", encoding="json", now_s=0.0, access=Access.CONTROL):
    try:
        return gate.admit(access, topic.name, encoding, data, now_s).value
    except RefusedError as error:
        return error.cause


@pytest.mark.parametrize(
    ("host", "control", "may"),
    [
        ("127.0.0.1", "loopback", True),
        ("::1", "loopback", True),
        ("0.0.0.0", "loopback", False),
        ("::", "loopback", False),
        ("192.168.1.7", "loopback", False),
        ("0.0.0.0", "network", True),
        ("127.0.0.1", "never", False),
    ],
)
def test_on_a_network_a_viewer_may_only_stop_until_a_second_setting_allows_more(host, control, may):
    access = access_with_key(FoxgloveSettings(host=host, control=control))
    refused = [
        topic for topic in ALLOWED if outcome(Gate(), topic, access=access) is Cause.WATCH_ONLY
    ]
    assert refused == ([] if may else [topics.START, topics.RESET, topics.TELEOP])


def test_a_host_that_is_no_address_is_named():
    with pytest.raises(InputError, match=r"foxglove\.host is 'car'; use an IP address"):
        access_with_key(FoxgloveSettings(host="car"))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b'{"linear": {"x": "fast"}}',
        b'{"linear": {"x": 1e999}}',
        b'{"twist": {"linear": {"x": 1}}}',
        b"[" * 500,
        b" " * 600 + b"{}",
    ],
)
def test_teleop_that_is_no_twist_is_refused(data):
    assert outcome(Gate(), topics.TELEOP, data) is Cause.UNREADABLE


@given(st.binary(max_size=600), st.sampled_from(["json", "cdr", "ros1"]))
def test_any_bytes_stop_the_car_and_none_raise_anything_but_a_refusal(data, encoding):
    gate = Gate()
    for payload in (data, b"\0\1\0\0" + data):
        stop = outcome(gate, topics.ESTOP, payload, encoding)
        assert (stop.source, stop.local, stop.reason.isprintable()) == ("foxglove", True, True)
        assert isinstance(outcome(gate, topics.TELEOP, payload, encoding), Velocity | Cause)
        assert outcome(gate, topics.START, payload, encoding) in (None, Cause.UNREADABLE)


def test_a_stop_s_reason_stays_one_line():
    said = outcome(Gate(), topics.ESTOP, rb'{"reason": "a\nDONE"}')
    assert said == Stop("foxglove", "a DONE")


def test_a_flood_is_cut_off_but_never_the_stop_after_a_reset():
    gate = Gate()
    for topic in (topics.TELEOP, topics.ESTOP):
        said = [outcome(gate, topic) for _ in range(MAX_PER_SECOND + 1)]
        assert said.index(Cause.TOO_OFTEN) == MAX_PER_SECOND
    outcome(gate, topics.RESET)
    assert isinstance(outcome(gate, topics.ESTOP), Stop)
    assert outcome(gate, topics.TELEOP) is Cause.TOO_OFTEN
    assert outcome(gate, topics.TELEOP, now_s=1.0) == Velocity()
