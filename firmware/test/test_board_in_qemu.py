"""The image that goes to the board, booted in QEMU, where no sensor answers."""

import re
import struct
import subprocess
import time
from collections import defaultdict

import pytest
from checkout import Checkout
from qemu_board import PATIENCE_S, held_board, qemu

from paddock_cli.board_link import run_on_port
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.signals import Health, Stop, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.component import Component
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.flashed import Flashed
from paddock_serial.latch import BOARD_STOP
from paddock_serial.protocol import RELEASE_FRAME, STOP_FRAME

pytestmark = pytest.mark.slow

FORWARD, BACKWARD = (struct.pack("<chh", b"V", speed, 0) for speed in (300, -300))
TABLET = Stop("tablet", "ESTOP")
# QEMU reads every pin as low.
SETTINGS = changed(Settings(), {"board.enable_level": "low"})
RAM, STACK_BYTES = 0x20000000, 8192


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    built = checkout.run("build", "--set", "board.enable_level=low")
    assert (built.returncode, built.stderr) == (0, "")
    return checkout.image


@pytest.fixture
def board(image, tmp_path):
    with held_board(image, tmp_path) as board:
        yield board


@pytest.fixture
def ready(board):
    """Booted, and released from the stop that the missing gyro has latched."""
    assert b"STOP:ESTOP" in board.tick(50)
    board.send(RELEASE_FRAME)
    board.tick(2)
    return board


@pytest.fixture
def driving(ready):
    ready.send(FORWARD)
    ready.tick(2)
    assert ready.left_pwm > 0
    return ready


def test_it_boots_with_every_sensor_missing_and_names_them(board):
    lines = board.tick(150).decode("ascii").split("\r\n")
    assert lines[0] == "BOOT"
    assert set(lines[1:-1]) == {
        *("FAULT:GYRO", "FAULT:ULTRASONIC", "FAULT:ADC", "FAULT:ENCODERS", "STOP:ESTOP"),
        "TLM:0.0,0.0,0.0,0.0,0.0,0.0,0,0",
        *("FAULT:CRYSTAL", Flashed.of(SETTINGS.vehicle, SETTINGS.board).line),
    }
    assert board.tick(100).count(b"TLM:") == 40
    assert board.left_pwm == 0


def test_q_latches_until_r_and_r_forgets_the_target(driving):
    driving.send(STOP_FRAME)
    assert driving.tick(2).count(b"STOP:ESTOP") == 1
    assert driving.left_pwm == 0
    heard = b""
    for _ in range(60):
        driving.send(FORWARD)
        heard += driving.tick()
        assert driving.left_pwm == 0
    assert heard.count(b"STOP:ESTOP") == 1

    driving.send(RELEASE_FRAME)
    driving.tick(5)
    assert driving.left_pwm == 0
    driving.send(BACKWARD)
    driving.tick(2)
    assert driving.left_pwm < 0


def test_the_watchdog_brakes_after_750_ms_and_does_not_latch(ready):
    ready.send(FORWARD)
    assert b"STOP" not in ready.tick(75)
    assert ready.left_pwm > 0
    ready.tick()
    assert ready.left_pwm == 0
    assert re.findall(rb"STOP:\w+", ready.tick(20)) == [b"STOP:WATCHDOG"]
    ready.send(FORWARD)
    ready.tick(2)
    assert ready.left_pwm > 0


@pytest.mark.parametrize("pause_ticks", [0, 2])
@pytest.mark.parametrize("damage", [b"V", FORWARD[:3], FORWARD[:4], b"Q\0", b"\xffR\x01\0VV"])
def test_q_stops_the_car_whatever_came_before_it(driving, damage, pause_ticks):
    driving.send(damage)
    driving.tick(pause_ticks)
    driving.send(STOP_FRAME)
    assert b"STOP:ESTOP" in driving.tick(2)
    assert driving.left_pwm == 0


def test_a_partial_frame_is_forgotten_in_a_pause(ready):
    # Together with the first two bytes of the next frame, this would be a sound V forward.
    ready.send(FORWARD[:3])
    ready.tick(2)
    ready.send(BACKWARD)
    ready.tick(2)
    assert ready.left_pwm < 0


def test_it_picks_up_at_the_next_header_with_no_pause(ready):
    ready.send(b"\x07\xffV\xff\x7f" + BACKWARD)
    ready.tick(2)
    assert ready.left_pwm < 0


def test_a_crash_brakes_through_the_pins(driving):
    driving.break_at("motors_hold")
    driving.jump(0xE0001000)
    driving.resume()
    assert driving.pc == driving.symbols["motors_hold"]


def test_the_brake_comes_before_anything_else_that_a_reset_starts(board):
    order = ["motors_hold", "watchdog_start", "board_start"]
    for function in order:
        board.break_at(function)
    for function in order:
        board.resume()
        assert board.pc == board.symbols[function]


def test_a_turn_leaves_three_quarters_of_the_stack_untouched(driving):
    for _ in range(20):
        driving.send(struct.pack("<chh", b"V", 300, 900))
        driving.tick()
    stack = b"".join(driving.memory(at, 1024) for at in range(RAM, RAM + STACK_BYTES, 1024))
    assert driving.symbols["stack_top"] == RAM + STACK_BYTES
    assert 0 < len(stack.lstrip(b"\0")) < STACK_BYTES / 4


class Bridged:
    """The serial bridge, on the board's own clock."""

    def __init__(self, board):
        bridge = SerialBridge(SETTINGS)
        self.board, self.bus, self.heard = board, Bus([bridge]), defaultdict(list)
        self.wire_whole = True
        for channel in bridge.outputs:
            self.bus.subscribe(channel, self.heard[channel].append)
        self.bus.subscribe(UART.send, lambda write: self.wire_whole and board.send(write.data))
        self.bus.publish(UART.state, Health(True))

    def run(self, ticks, speed_mps=0.0):
        for tick in range(ticks):
            if tick % 5 == 0:
                self.bus.publish(topics.CMD_VEL, Velocity(speed_mps))
            data = self.board.tick()
            self.bus.advance(self.bus.now_s + 0.01)
            self.bus.publish(UART.received, data)

    @property
    def link(self):
        return self.heard[topics.SERIAL_LINK][-1]

    @property
    def stops(self):
        return self.heard[topics.STOPS][-1].latched


def test_the_serial_bridge_drives_stops_and_releases_it_through_a_cut_wire_and_a_reboot(board):
    car = Bridged(board)
    car.run(60, 0.3)
    assert (car.link.ok, car.stops, board.left_pwm) == (True, (BOARD_STOP,), 0)
    assert any("the gyro does not answer" in line.text for line in car.heard[topics.ROSOUT])
    car.bus.publish(topics.RESET, None)
    car.heard[topics.ODOM].clear()
    car.run(100, 0.3)
    assert (car.stops, len(car.heard[topics.ODOM])) == ((), 40)
    assert board.left_pwm > 0

    car.wire_whole = False
    car.run(80, 0.3)
    assert (car.link.watchdog_stops, board.left_pwm) == (1, 0)
    car.wire_whole = True
    car.run(10, 0.3)
    assert board.left_pwm > 0

    car.bus.publish(topics.ESTOP, TABLET)
    car.run(1, 0.3)
    assert board.left_pwm == 0
    board.reset()
    car.run(80, 0.3)
    assert (car.link.ok, car.link.reboots, car.stops, board.left_pwm) == (True, 1, (TABLET,), 0)
    car.bus.publish(topics.RESET, None)
    car.run(10, -0.3)
    assert board.left_pwm < 0
    assert car.link.bad_lines == 0


class Operator(Component):
    """Answers each stop with RESET, and counts the poses since the last one."""

    def __init__(self):
        super().__init__("operator", 1.0, [topics.RESET])
        self.stops, self.poses, self.log_lines = set(), 0, []
        self.listen(topics.STOPS, self._on_stops)
        self.listen(topics.ODOM, self._on_odometry)
        self.listen(topics.ROSOUT, self.log_lines.append)

    def _on_stops(self, stops):
        if stops.latched:
            self.stops |= set(stops.latched)
            self.poses = 0
            self.emit(topics.RESET, None)

    def _on_odometry(self, _):
        self.poses += 1


def test_the_serial_bridge_hears_and_releases_a_free_running_board_on_a_real_port(image):
    operator, deadline_s = Operator(), time.monotonic() + PATIENCE_S

    def released():
        assert time.monotonic() < deadline_s
        return bool(operator.stops) and operator.poses >= 400

    with qemu(image, "pty", stdout=subprocess.PIPE, text=True) as process:
        port = re.search(r"/dev/pts/\d+", process.stdout.readline())[0]
        run_on_port(changed(SETTINGS, {"serial.port": port}), [operator], released)
    assert operator.stops == {BOARD_STOP}
    assert any("the gyro does not answer" in line.text for line in operator.log_lines)
