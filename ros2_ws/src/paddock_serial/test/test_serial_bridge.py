"""The serial bridge, against a scripted board."""

import math
import struct
from collections import defaultdict
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.arena.layout import START
from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.signals import Health, Side, Stop, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Priority, Write
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.flashed import Flashed
from paddock_serial.protocol import RELEASE_FRAME, STOP_FRAME

TABLET, FLEET, COMMS = Stop("tablet", "ESTOP"), Stop("fleet", "pause"), Stop("comms", "lost")
ZERO = b"V\0\0\0\0"


def telemetry(ahead_cm, tail="50.0,20.0,0.0,12000,1"):
    return f"TLM:0.0,{ahead_cm:.1f},0.0,{tail}\r\n".encode()


class Bench:
    """Starts with the link up and the car at rest, `ahead_cm` from where its board booted."""

    def __init__(self, ahead_cm=0.0):
        bridge = SerialBridge(Settings())
        self.bus, self.heard = Bus([bridge]), defaultdict(list)
        for channel in bridge.outputs:
            self.bus.subscribe(channel, self.heard[channel].append)
        self.publish, self.writes = self.bus.publish, self.heard[UART.send]
        self.ahead_cm, self._steps = ahead_cm, 0
        self.publish(UART.state, Health(True))
        self.publish(UART.received, f"{Flashed.of(Settings().vehicle).line}\r\n".encode())
        self.run(0.25)

    def step(self, data=b""):
        self._steps += 1
        self.bus.advance(self._steps * 0.025)
        if data:
            self.publish(UART.received, data)

    def run(self, time_s, speed_mps=0.0, silent=False):
        """The board's speed goes straight to `speed_mps`, so callers raise it in steps."""
        for _ in range(round(time_s / 0.025)):
            self.ahead_cm += speed_mps * 2.5
            self.step(b"" if silent else telemetry(self.ahead_cm))

    def speed_up(self, to_mps):
        for step in range(1, 31):
            self.run(0.025, to_mps * step / 30)

    def frames(self):
        """Those written since the last call."""
        frames, self.writes[:] = [write.data for write in self.writes], []
        return frames

    @property
    def link(self):
        return self.heard[topics.SERIAL_LINK][-1]

    @property
    def stops(self):
        return self.heard[topics.STOPS][-1].latched

    @property
    def pose(self):
        return self.heard[topics.ODOM][-1].pose

    @property
    def longest_step_m(self):
        return max(a.pose.distance_to(b.pose) for a, b in pairwise(self.heard[topics.ODOM]))


def test_it_starts_with_zeros_at_20_hz_and_never_with_a_release():
    bench = Bench()
    bench.run(0.75)
    bench.publish(topics.RESET, None)
    assert bench.frames() == [ZERO] * 20


def test_a_command_goes_out_at_once_and_is_zero_from_200_ms_on():
    bench = Bench()
    bench.frames()
    bench.publish(topics.CMD_VEL, Velocity(0.3, 0.5))
    assert bench.frames() == [struct.pack("<chh", b"V", 300, 560)]
    bench.run(0.175)
    assert set(bench.frames()) == {struct.pack("<chh", b"V", 300, 560)}
    bench.run(0.025)
    bench.frames()
    bench.run(0.2)
    assert bench.frames() == [ZERO] * 4


@pytest.mark.parametrize("command", [Velocity(math.nan), Velocity(0.3, math.inf)])
def test_a_command_that_is_not_finite_stops_the_car_and_says_so(command):
    bench = Bench()
    bench.publish(topics.CMD_VEL, Velocity(0.3))
    bench.publish(topics.CMD_VEL, command)
    assert bench.frames()[-1] == ZERO
    assert "not finite" in bench.heard[topics.ROSOUT][-1].text


def test_a_stop_sends_q_at_once_ahead_of_the_queue_then_at_20_hz_and_no_v():
    bench = Bench()
    bench.frames()
    bench.publish(topics.ESTOP, TABLET)
    assert bench.writes == [Write(STOP_FRAME, Priority.URGENT)]
    for _ in range(20):
        bench.publish(topics.CMD_VEL, Velocity(0.3))
        bench.run(0.05)
    assert bench.frames() == [STOP_FRAME] * 21


@pytest.mark.parametrize(
    ("first", "left", "second"),
    [(topics.RESET, (FLEET, COMMS), topics.RESUME), (topics.RESUME, (TABLET,), topics.RESET)],
)
def test_the_release_waits_until_every_source_is_clear(first, left, second):
    bench = Bench()
    for stop in (TABLET, FLEET, COMMS):
        bench.publish(topics.ESTOP, stop)
    bench.publish(first, None)
    bench.run(0.2)
    assert bench.stops == left
    assert left[0].source in bench.heard[topics.ROSOUT][-1].text
    assert RELEASE_FRAME not in bench.frames()
    bench.publish(second, None)
    assert (bench.stops, bench.frames()) == ((), [RELEASE_FRAME])


def test_a_command_from_before_the_stop_does_not_come_back():
    bench = Bench()
    bench.publish(topics.CMD_VEL, Velocity(0.3))
    bench.publish(topics.ESTOP, TABLET)
    bench.publish(topics.RESET, None)
    bench.frames()
    bench.run(0.1)
    assert set(bench.frames()) == {ZERO}


def test_a_board_that_is_found_latched_becomes_a_local_stop():
    bench = Bench()
    bench.step(b"STOP:ESTOP\r\n")
    assert [stop.source for stop in bench.stops] == ["board"]
    bench.publish(topics.RESET, None)
    assert (bench.stops, bench.frames()[-1]) == ((), RELEASE_FRAME)


def released():
    bench = Bench()
    bench.publish(topics.ESTOP, TABLET)
    bench.publish(topics.RESET, None)
    bench.frames()
    return bench


def test_a_complaint_in_flight_after_the_release_does_not_latch_again():
    bench = released()
    bench.step(b"STOP:ESTOP\r\n")
    assert bench.stops == ()
    assert RELEASE_FRAME in bench.frames()


def test_a_complaint_long_after_the_release_is_a_new_stop():
    bench = released()
    bench.run(1.1)
    bench.step(b"STOP:ESTOP\r\n")
    assert bench.stops
    assert RELEASE_FRAME not in bench.frames()


def test_a_board_that_will_not_release_is_reported_as_stopped():
    bench = released()
    for _ in range(6):
        bench.step(b"STOP:ESTOP\r\n")
        bench.run(0.5)
    assert [stop.source for stop in bench.stops] == ["board"]


def test_the_link_is_down_after_400_ms_and_the_car_then_gets_zero():
    bench = Bench()
    bench.run(0.375, silent=True)
    assert bench.link.ok
    bench.run(0.075, silent=True)
    assert (bench.link.ok, bench.link.reason) == (False, "no telemetry for over 0.4 s")
    bench.publish(topics.CMD_VEL, Velocity(0.3))
    assert bench.frames()[-1] == ZERO
    bench.run(0.025)
    assert bench.link.ok


def test_garbage_is_counted_and_does_not_keep_the_link_up():
    bench = Bench()
    for _ in range(20):
        bench.step(b"\xff\x00TLM:,,\r\n")
    assert not bench.link.ok
    assert bench.link.bad_lines >= 16


def test_an_endless_line_costs_one_bad_line():
    bench = Bench()
    for _ in range(500):
        bench.publish(UART.received, b"7" * 4096)
    bench.run(0.2)
    assert (bench.link.ok, bench.link.bad_lines) == (True, 1)


@given(st.sampled_from([0.0, 0.3, -0.3, 0.75]), st.integers(0, 18), st.binary(max_size=1))
def test_one_wrong_byte_leaves_no_jump_and_no_lasting_error(speed_mps, at, byte):
    bench = Bench(ahead_cm=123.0)
    bench.speed_up(speed_mps)
    bench.ahead_cm += speed_mps * 2.5
    line = telemetry(bench.ahead_cm)
    bench.step(line[:at] + byte + line[at + 1 :])
    bench.run(0.2, speed_mps)
    assert bench.longest_step_m <= 2 * 0.025 * abs(speed_mps) + 0.007
    assert bench.pose.point == pytest.approx((bench.ahead_cm / 100 - 1.23, 0), abs=0.001)


@pytest.mark.parametrize(
    "place", ["0.0,124.0,0.0", "0.0,121.0,0.0", "1.0,123.0,0.0", "0.0,123.0,4.0", "0.0,23.0,0.0"]
)
def test_a_wrong_digit_does_not_move_a_car_at_rest(place):
    bench = Bench(ahead_cm=123.0)
    bench.step(f"TLM:{place},50.0,0.0,0.0\r\n".encode())
    bench.run(0.2)
    assert {odometry.pose for odometry in bench.heard[topics.ODOM]} == {Pose()}


def test_a_backlog_with_a_bad_line_in_it_loses_no_distance():
    bench = Bench()
    bench.speed_up(0.75)
    bench.run(0.3, silent=True)
    for line in range(12):
        bench.ahead_cm += 1.875
        bench.publish(UART.received, b"TL\r\n" if line in (4, 5) else telemetry(bench.ahead_cm))
    bench.run(0.1, 0.75)
    assert bench.pose.x == pytest.approx(bench.ahead_cm / 100, abs=0.001)


def test_a_hiccup_while_the_car_nears_its_origin_is_no_reboot():
    bench = Bench(ahead_cm=22.0)
    bench.speed_up(-0.3)
    bench.run(0.2, silent=True)
    bench.run(0.2, -0.3)
    assert bench.link.reboots == 0
    assert bench.pose.x == pytest.approx(bench.ahead_cm / 100 - 0.22, abs=0.001)


@pytest.mark.parametrize("announcement", [b"BOOT\r\n", b"TLM:0.0,7BOOT\r\n", b"BO\xffT\r\n", b""])
def test_a_reboot_keeps_the_pose_and_the_stop(announcement):
    bench = Bench()
    bench.speed_up(0.4)
    bench.run(1.0, 0.4)
    bench.publish(topics.ESTOP, TABLET)
    bench.run(0.3)
    before, bench.ahead_cm = bench.pose, 0.0
    bench.run(0.15, silent=True)
    bench.frames()
    bench.step(announcement)
    bench.run(0.2)
    assert (bench.pose, bench.link.reboots, bench.stops) == (before, 1, (TABLET,))
    assert set(bench.frames()) == {STOP_FRAME}


def test_an_unplugged_port_is_reported_and_gets_the_stop_when_it_is_back():
    bench = Bench()
    bench.publish(UART.received, b"TLM:0.0,")
    bench.publish(UART.state, Health(False, "/dev/ttyAMA0: No such device"))
    assert (bench.link.ok, bench.link.reason) == (False, "/dev/ttyAMA0: No such device")
    bench.publish(topics.ESTOP, TABLET)
    bench.run(1.0, silent=True)
    bench.frames()
    bench.publish(UART.state, Health(True))
    assert bench.frames() == [STOP_FRAME]
    bench.run(0.1)
    assert (bench.link.ok, bench.link.bad_lines) == (True, 0)


def test_a_command_from_before_a_replug_is_not_driven_after_it():
    bench = Bench()
    bench.publish(UART.state, Health(False, "gone"))
    bench.publish(topics.CMD_VEL, Velocity(0.3))
    bench.publish(UART.state, Health(True))
    bench.frames()
    bench.run(0.15)
    assert (bench.link.ok, set(bench.frames())) == (True, {ZERO})
    assert bench.heard[topics.ROSOUT][-1].text == "The link to the board is up"


@pytest.mark.parametrize(("away_s", "warnings"), [(1.0, 0), (10.0, 1)])
def test_a_port_that_stays_refused_from_the_start_is_named_once(away_s, warnings):
    bus, said = Bus([SerialBridge(Settings())]), []
    bus.subscribe(topics.ROSOUT, said.append)
    bus.publish(UART.state, Health(False, "/dev/ttyAMA0: another program has it open"))
    for step in range(300):
        bus.advance(step * 0.05)
        if step == round(away_s / 0.05):
            bus.publish(UART.state, Health(True))
    assert ["another program has it open" in line.text for line in said] == [True] * warnings


def test_a_fault_of_the_board_is_logged_when_it_begins_and_is_no_damaged_line():
    bench = Bench()
    for pause_s in (1, 1, 10, 1):
        bench.publish(UART.received, b"FAULT:GYRO\r\n")
        bench.run(pause_s)
    said = [line.text for line in bench.heard[topics.ROSOUT]]
    assert said == ["The board reports a fault: the gyro does not answer"] * 2
    assert (bench.link.ok, bench.link.bad_lines) == (True, 0)


def test_a_release_into_an_unplugged_port_is_sent_again():
    bench = Bench()
    bench.publish(topics.ESTOP, TABLET)
    bench.publish(UART.state, Health(False, "gone"))
    bench.publish(topics.RESET, None)
    bench.run(5.0, silent=True)
    bench.publish(UART.state, Health(True))
    bench.frames()
    bench.step(b"STOP:ESTOP\r\n")
    assert RELEASE_FRAME in bench.frames()


def test_the_watchdog_is_counted_and_does_not_latch():
    bench = Bench()
    bench.step(b"STOP:WATCHDOG\r\n")
    bench.run(0.1)
    assert (bench.link.watchdog_stops, bench.stops) == (1, ())


def test_ranges_and_battery_are_published_and_zero_is_unknown():
    bench = Bench()
    ranges = topics.RANGE_FRONT, topics.RANGE_LEFT, topics.RANGE_RIGHT
    assert [bench.heard[topic][-1].distance_m for topic in ranges] == [0.5, 0.2, None]
    assert bench.heard[topics.BATTERY][-1].voltage_v == 12.0


@pytest.mark.parametrize(("tail", "echoes"), [(",0,0", 0), ("", 10)])
def test_one_echo_is_not_published_for_every_line(tail, echoes):
    bench = Bench()
    bench.heard[topics.RANGE_FRONT].clear()
    for _ in range(40):
        bench.step(telemetry(0, "50.0,0.0,0.0" + tail))
    assert len(bench.heard[topics.RANGE_FRONT]) == echoes
    assert bench.link.ok


def test_map_to_odom_moves_pose_transform_and_edges_but_not_odometry():
    bench, anchor = Bench(), Pose(1.0, 2.0, math.pi)
    assert bench.heard[topics.ROBOT_POSE][-1].pose == START
    bench.speed_up(0.3)
    bench.publish(topics.MAP_TO_ODOM, anchor)
    bench.publish(topics.MAP_TO_ODOM, Pose(math.nan))
    bench.run(0.1, 0.3)
    bench.step(f"EDG1:0.0,{bench.ahead_cm:.1f},FACE\r\nEDG0:0.0,900.0,OPEN\r\n".encode())
    there = pytest.approx((1.0 - bench.ahead_cm / 100, 2.0), abs=0.001)
    (edge,) = bench.heard[topics.EDGES]
    assert bench.heard[topics.ROBOT_POSE][-1].pose.point == there
    assert (edge.x, edge.y) == there
    assert (edge.side, edge.met_face) == (Side.RIGHT, True)
    assert bench.heard[topics.TF][-1].map_to_odom == anchor
    assert bench.longest_step_m < 0.01
    assert bench.heard[topics.ODOM][-1].velocity.speed_mps == pytest.approx(0.3, abs=0.01)
