"""The UART's frames and lines."""

import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.geometry import wrap_angle
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Side, Velocity
from paddock_serial.protocol import (
    MAX_LINE_BYTES,
    EdgeReport,
    Event,
    LineReader,
    Telemetry,
    parse_line,
    velocity_frame,
)

LINE = b"TLM:12.5,-40.0,90.0,55.5,0.0,21.0,11900,1"
FINITE = st.floats(allow_nan=False, allow_infinity=False)
TENTHS = st.integers(-(10**7), 10**7)


def frame(speed_mps, yaw_rate_rps):
    return struct.unpack("<chh", velocity_frame(Velocity(speed_mps, yaw_rate_rps), Vehicle()))


@pytest.mark.parametrize(
    ("velocity", "fields"),
    [
        ((0.3, 0.0), (300, 0)),
        ((0.3, 0.5), (300, 560)),
        ((-0.3, 0.5), (-300, 560)),
        ((0.25, 9.0), (250, 1000)),
        ((1.5, 1.5), (750, 840)),
        ((0.0, 2.0), (0, 0)),
    ],
)
def test_a_frame_holds_millimetres_and_the_curve_on_the_command_scale(velocity, fields):
    assert frame(*velocity) == (b"V", *fields)


@given(FINITE, FINITE)
def test_any_velocity_gives_a_frame_within_the_top_speed_and_full_lock(speed_mps, yaw_rate_rps):
    header, speed, yaw = frame(speed_mps, yaw_rate_rps)
    assert header == b"V"
    assert abs(speed) <= 750
    assert abs(yaw) <= abs(speed) / 0.25
    assert speed * speed_mps >= 0
    assert yaw * yaw_rate_rps >= 0


def test_telemetry_turns_into_metres_ahead_and_to_the_left():
    line = parse_line(LINE)
    assert (line.pose.x, line.pose.y, line.pose.yaw) == pytest.approx((-0.4, -0.125, -math.pi / 2))
    assert line == Telemetry(line.pose, 0.555, None, 0.21, 11.9, True)


def test_six_fields_leave_battery_and_freshness_unknown():
    line = parse_line(b"TLM:0.0,0.0,0.0,30.0,0.0,0.0")
    assert (line.front_m, line.battery_v, line.front_fresh) == (0.3, None, None)


@given(TENTHS, TENTHS, st.integers(0, 3599), st.integers(1, 4000))
def test_any_sound_line_is_read_back(right, ahead, heading, front):
    text = f"TLM:{right / 10:.1f},{ahead / 10:.1f},{heading / 10:.1f},{front / 10:.1f},0.0,0.0,0,0"
    line = parse_line(text.encode())
    assert (*line.pose.point, line.front_m) == pytest.approx(
        (ahead / 1e3, -right / 1e3, front / 1e3)
    )
    assert wrap_angle(line.pose.yaw + math.radians(heading / 10)) == pytest.approx(0)


def test_an_edge_names_its_side_and_place():
    assert parse_line(b"EDG0:10.0,50.0,FACE") == EdgeReport(Side.LEFT, (0.5, -0.1), True)
    assert parse_line(b"EDG1:-10.0,50.0,OPEN") == EdgeReport(Side.RIGHT, (0.5, 0.1), False)


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"TLM:nan,0.0,0.0,0.0,0.0,0.0",
        b"TLM:1e9,0.0,0.0,0.0,0.0,0.0",
        b"TLM:125,-40.0,90.0,55.5,0.0,21.0",
        b"TLM:12.5,-40.0,90.0,-55.5,0.0,21.0",
        LINE[:-2],
        LINE + LINE,
        b"EDG2:1.0,1.0,FACE",
    ],
)
def test_a_damaged_line_reports_nothing(line):
    assert parse_line(line) is None


@given(st.binary(max_size=300), st.sampled_from(Event))
def test_an_event_is_heard_behind_any_stump(stump, event):
    assert parse_line(LineReader().feed(stump + event.value + b"\r\n")[-1]) is event


@given(st.integers(0, len(LINE)), st.integers(0, 3), st.binary(max_size=3))
def test_a_garbled_line_is_refused_or_finite(at, lost, added):
    line = parse_line(LINE[:at] + added + LINE[at + lost :])
    assert line is None or math.isfinite(line.pose.x + line.pose.y + line.pose.yaw)


@given(st.lists(st.binary(max_size=200) | st.sampled_from([b"\r", b"\n", LINE]), max_size=12))
def test_lines_do_not_depend_on_how_the_stream_is_cut(chunks):
    reader = LineReader()
    lines = [line for chunk in chunks for line in reader.feed(chunk)]
    assert lines == LineReader().feed(b"".join(chunks))
    assert all(len(line) <= MAX_LINE_BYTES for line in lines)
