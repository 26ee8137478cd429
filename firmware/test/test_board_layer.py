"""The STM32 board layer on the host: its pins, timers and stops, against fake registers."""

import ctypes
import struct
from dataclasses import astuple
from itertools import count, pairwise

import pytest
from board_bench import (
    BOOT_TICKS,
    BRAKING,
    FRONT,
    RIGHT,
    SERVO_STEP_US,
    Y,
    booted,
    drive,
    events,
    pulsed,
    roll,
    telemetry,
)
from fake_chip import EXTI15_10, USART3, FakeChip, build_for_host
from fake_parts import ANALOG, INPUT, OUTPUT, Usart

from paddock_cli.doctor.board import LISTEN, link_fault
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Health, Velocity
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART, SerialBridge
from paddock_serial.latch import SWITCH_STOP
from paddock_serial.probe import Probe
from paddock_serial.protocol import RELEASE_FRAME, STOP_FRAME, parse_line
from paddock_sim.vehicle.firmware import FirmwareConfig


def test_each_pin_has_its_function_and_no_other_pin_is_touched(chip):
    used = {
        f"P{name}{pin}": (port.mode(pin), port.function(pin), port.open_drain(pin), port.pull(pin))
        for name, port in chip.ports.items()
        for pin in range(16)
        if port.mode(pin) != INPUT or port.pull(pin)
    }

    def alternate(function, pins, open_drain=False, pull=None):
        return dict.fromkeys(pins.split(), (2, function, open_drain, pull))

    assert used == {
        **alternate(7, "PD8 PD9", pull="up"),
        **alternate(2, "PB8 PB9"),
        **alternate(3, "PE5 PE6"),
        **alternate(1, "PA15 PB3"),
        **alternate(2, "PB4 PB5"),
        **alternate(9, "PB15"),
        **alternate(4, "PB10 PB11", open_drain=True),
        **dict.fromkeys(["PA2", "PA3", "PB0"], (ANALOG, None, False, None)),
        "PC10": (OUTPUT, None, False, None),
        "PD3": (INPUT, None, False, "down"),
        # SWD, as a reset leaves it.
        **alternate(0, "PA13", pull="up"),
        **alternate(0, "PA14", pull="down"),
    }


def test_timers_have_their_periods_and_take_a_new_width_only_between_pulses(chip):
    settings = {n: (timer[0x28], timer[0x2C]) for n, timer in chip.timers.items() if timer[0x00]}
    assert settings == {2: (0, 65535), 3: (0, 65535), 4: (0, 1599), 12: (160, 1000), 9: (0, 1599)}
    assert [chip.timers[number].period_us for number in (4, 9, 12)] == [100, 100, 10072.5625]
    for number, channel in [(4, 3), (4, 4), (9, 1), (9, 2), (12, 2)]:
        assert chip.timers[number].channel_mode(channel) == 0x68


def test_the_uart_is_115200_8n1_and_the_i2c_bus_is_in_standard_mode(chip):
    assert 16e6 / chip.usart[0x08] == pytest.approx(115_200, rel=0.002)
    assert (chip.usart[0x0C], chip.usart[0x10], chip.usart[0x14]) == (0x202C, 0, 0)
    assert (chip.i2c[0x04], 16e6 / 2 / chip.i2c[0x1C], chip.i2c[0x20]) == (16, 80_000, 17)
    assert chip.i2c[0x08] == 0x4000
    assert chip.processor.level(EXTI15_10) < chip.processor.level(USART3)


@pytest.mark.parametrize("left_by_bootloader", [{}, {0x00: 0x01000083, 0x08: 0x940A}])
@pytest.mark.parametrize("start_us", [2000, 40_000])
def test_its_16_mhz_come_from_the_crystal_and_are_guarded(cold, left_by_bootloader, start_us):
    cold.clocks.registers.update(left_by_bootloader)
    cold.clocks.crystal_start_us = start_us
    clocks = booted(cold).clocks
    assert (clocks.source, clocks.core_hz, clocks[0x08] >> 8) == ("crystal", 16e6, 0)
    assert clocks[0x00] & clocks.GUARDED


def test_a_dead_crystal_is_named_and_the_internal_oscillator_stands_in(cold):
    cold.clocks.crystal_start_us = None
    assert events(cold.start().run(BOOT_TICKS)) == ["BOOT", "FAULT:CRYSTAL"]
    assert (cold.clocks.source, cold.clocks.core_hz) == ("internal", 16e6)
    drive(cold, 300)
    assert cold.low_counts != BRAKING


def test_the_motors_brake_from_the_first_writes_and_no_pin_dips_during_the_boot(cold):
    cold.call("board_make_safe")
    assert cold.low_counts == BRAKING
    assert cold.accesses < 25
    booted(cold)
    assert cold.motor_history == [[None] * 4, [1, 1, None, None], [1] * 4]


def test_the_hold_of_a_crash_brakes_though_the_timers_go_on(chip):
    drive(chip, 300)
    chip.call("motors_hold")
    assert chip.timers[4][0x3C] > 0
    assert chip.low_counts == BRAKING


def test_the_settings_are_those_of_the_simulated_mini(chip):
    chip.library.fake_config.restype = ctypes.POINTER(ctypes.c_float)
    expected = astuple(FirmwareConfig.of(Vehicle()))[:-1]
    assert chip.call("fake_config")[: len(expected)] == pytest.approx(expected, rel=1e-6)


def test_it_reports_at_40_hz_and_the_bridge_can_read_every_line(chip):
    lines = chip.run(100)
    assert (len(lines), len(telemetry(lines))) == (42, 40)
    assert all(parse_line(line.encode()) for line in lines)


def test_one_input_of_each_bridge_is_pulsed_low_and_the_outer_wheel_gets_more(chip):
    drive(chip, 300, 900)
    assert pulsed(chip) == [True, False, True, False]
    assert chip.low_counts[0] < chip.low_counts[2]
    drive(chip, -750, ticks=70)
    assert chip.low_counts == [0, 1580, 0, 1580]
    drive(chip, 0)
    assert chip.low_counts == BRAKING


def test_the_servo_starts_at_the_centre_and_reaches_both_ends(chip):
    assert chip.servo_us == pytest.approx(143 * SERVO_STEP_US)
    for yaw_mrad_s, steps in [(1200, 101), (-1200, 206), (0, 143)]:
        drive(chip, 300, yaw_mrad_s)
        assert chip.servo_us == pytest.approx(steps * SERVO_STEP_US)


def test_settings_reverse_the_motors_and_move_the_servo_s_ends(mirrored):
    assert mirrored.servo_us == pytest.approx(150 * SERVO_STEP_US)
    for yaw_mrad_s, steps in [(1200, 200), (-1200, 95)]:
        drive(mirrored, 300, yaw_mrad_s)
        assert mirrored.servo_us == pytest.approx(steps * SERVO_STEP_US)
    assert pulsed(mirrored) == [False, True, False, True]


def interrupt_with(chip, data):
    """The main loop does not run meanwhile."""
    for byte in data:
        chip.usart.arrive(byte)
        chip.call("chip_unmask_interrupts")


def test_q_brakes_inside_its_interrupt_and_holds_until_r(chip):
    drive(chip, 300)
    interrupt_with(chip, STOP_FRAME[:4])
    assert chip.low_counts != BRAKING
    interrupt_with(chip, STOP_FRAME[4:])
    assert chip.low_counts == BRAKING
    assert events(drive(chip, 300, ticks=3)) == ["STOP:ESTOP"]
    assert chip.low_counts == BRAKING
    interrupt_with(chip, RELEASE_FRAME)
    drive(chip, 300)
    assert chip.low_counts != BRAKING


def test_a_q_that_ends_at_any_register_access_of_a_tick_is_not_undone(chip):
    for accesses in count(1):
        interrupt_with(chip, RELEASE_FRAME)
        drive(chip, 300)
        # Always the same tick of the five that repeat, or an access could be passed over.
        while chip.now_us // 10_000 % 5:
            chip.call("board_poll")
        assert chip.low_counts != BRAKING
        interrupt_with(chip, STOP_FRAME[:4])
        chip.at_access[chip.accesses + accesses] = lambda: chip.usart.arrive(0)
        chip.call("board_poll")
        if chip.at_access:
            break
        assert chip.low_counts == BRAKING
        chip.run(1)
    assert accesses > 40


def test_frames_at_the_full_rate_of_the_line_lose_no_byte(chip):
    chip.send(struct.pack("<chh", b"V", 300, 0) * 400 + STOP_FRAME)
    assert events(chip.run(20)) == ["STOP:ESTOP"]
    assert chip.usart.overruns == 0


@pytest.mark.parametrize(("pause_us", "stops"), [(1800, True), (2200, False)])
@pytest.mark.parametrize("start_us", [3000, 9000])
def test_a_frame_survives_a_pause_of_under_2_ms_even_across_a_tick(chip, start_us, pause_us, stops):
    chip.at(chip.now_us + start_us, lambda: chip.send(STOP_FRAME[:1]))
    chip.at(chip.now_us + start_us + pause_us, lambda: chip.send(STOP_FRAME[1:]))
    assert events(chip.run(4)) == (["STOP:ESTOP"] if stops else [])


def test_a_line_that_is_held_low_does_not_complete_a_release(chip):
    chip.send(STOP_FRAME)
    chip.run(2)
    chip.send(RELEASE_FRAME[:4])
    chip.at(chip.now_us + 500, lambda: chip.usart.arrive(0, Usart.FRAMING_ERROR))
    chip.run(1)
    drive(chip, 300)
    assert chip.low_counts == BRAKING


def test_an_overrun_is_cleared_and_the_next_frame_is_heard(chip):
    chip.usart.registers[0x00] = Usart.OVERRUN
    chip.run(1)
    drive(chip, 300)
    assert chip.low_counts != BRAKING


def test_the_clock_counts_a_tick_whose_interrupt_waits_and_it_wraps(chip):
    chip.library.fake_skip_ticks(2**32 // 10_000 - BOOT_TICKS - 1)
    chip.run(1)
    chip.masked = True
    readings = [(chip.call("fake_now_us") % 2**32, chip.now_us) for _ in range(5000)]
    assert chip.processor.tick_pending
    assert readings[-1][0] < readings[0][0]
    for (before, before_us), (after, after_us) in pairwise(readings):
        assert abs((after - before) % 2**32 - (after_us - before_us)) <= 1


def test_the_hardware_watchdog_is_fed_each_tick_and_allows_about_a_tenth_of_a_second(chip):
    assert chip.watchdog.timeout_us(32_000) == 100_000
    assert chip.watchdog.longest_fast_us < chip.watchdog.timeout_us(47_000) / 4


def test_interrupts_alone_do_not_feed_the_hardware_watchdog(chip):
    fed_us = chip.watchdog.fed_us
    for _ in range(20):
        chip.call("chip_sleep")
        chip.call("chip_unmask_interrupts")
    assert chip.now_us - fed_us > 100_000
    assert chip.watchdog.fed_us == fed_us


def test_after_a_hang_it_boots_latched_and_says_so_once(cold):
    cold.clocks.registers[0x74] = 1 << 29
    assert events(cold.start().run(BOOT_TICKS)) == ["BOOT", "FAULT:HANG", "STOP:ESTOP"]
    drive(cold, 300)
    assert cold.low_counts == BRAKING
    assert cold.clocks[0x74] == 0


def plugs(motors, servo, ultrasonic, ir):
    names = "left_motor right_motor servo_pin trigger_pin echo_pin left_ir_pin right_ir_pin"
    return dict(zip(names.split(), [*motors, servo, *ultrasonic.split(), *ir.split()], strict=True))


@pytest.mark.parametrize(
    ("wiring", "ir_channels"),
    [
        (plugs("CD", "PC6", "PC7 PB15", "PC0 PC1"), (10, 11)),
        (plugs("DC", "PB14", "PC8 PC7", "PA4 PA5"), (4, 5)),
        pytest.param(plugs("BA", "PC7", "PC12 PC10", "PA3 PA2"), (3, 2), marks=pytest.mark.slow),
        pytest.param(plugs("AD", "PC9", "PB14 PC6", "PC5 PA7"), (15, 7), marks=pytest.mark.slow),
    ],
)
def test_a_car_on_other_sockets_and_pins_drives_steers_and_senses(tmp_path, wiring, ir_channels):
    chip = booted(FakeChip(build_for_host(tmp_path, **wiring)))
    assert chip.motor_history == [[None] * 4, *chip.motor_history[1:-1], [1] * 4]
    assert all(share in (None, 1) for shares in chip.motor_history for share in shares)
    chip.adc.counts.update(zip(ir_channels, (2250, 1176), strict=True))
    last = roll(chip, 509, -509, 3)
    assert (last[Y], *last[FRONT : RIGHT + 1]) == (20.4, 50.0, 15.0, 30.0)
    drive(chip, 300, 1200)
    assert pulsed(chip) == [True, False, True, False]
    assert chip.low_counts[0] < chip.low_counts[2]
    assert chip.servo_us == pytest.approx(101 * SERVO_STEP_US)
    chip.call("motors_hold")
    assert chip.low_counts == BRAKING


@pytest.mark.parametrize(("car", "off"), [("chip", False), ("mirrored", True)])
def test_the_enable_switch_brakes_within_a_tick_and_no_r_moves_the_wheels(request, car, off):
    chip = request.getfixturevalue(car)
    assert chip.ports["D"].pull(3) == ("up" if off else "down")
    drive(chip, 300)
    chip.set_pin("PD3", off)
    assert events(chip.run(2)) == ["STOP:SWITCH", "STOP:ESTOP"]
    assert chip.motor_history[-1] == [1] * 4
    chip.motor_history.clear()
    chip.send((RELEASE_FRAME + struct.pack("<chh", b"V", 300, 0)) * 200)
    assert "STOP:SWITCH" in chip.run(20)
    assert chip.motor_history == [[1] * 4]
    assert events(chip.run(100)) == ["STOP:SWITCH"] * 2


def listen(chip, bus, ticks, speed_mps=0.0):
    for _ in range(ticks):
        bus.publish(topics.CMD_VEL, Velocity(speed_mps))
        bus.advance(bus.now_s + 0.01)
        bus.publish(UART.received, "".join(f"{line}\r\n" for line in chip.run(1)).encode())


def bridged(chip, settings):
    bus, heard = Bus([SerialBridge(settings)]), {}
    for topic in (topics.STOPS, topics.SERIAL_LINK):
        bus.subscribe(topic, lambda value, topic=topic: heard.update({topic: value}))
    bus.subscribe(UART.send, lambda write: interrupt_with(chip, write.data))
    bus.publish(UART.state, Health(True))
    return bus, heard


def test_the_bridge_names_the_switch_and_the_car_waits_for_on_and_then_reset(chip):
    bus, heard = bridged(chip, chip.library.settings)
    listen(chip, bus, 20, 0.3)
    assert chip.low_counts != BRAKING
    chip.set_pin("PD3", False)
    listen(chip, bus, 3, 0.3)
    chip.motor_history.clear()
    bus.publish(topics.RESET, None)
    listen(chip, bus, 5, 0.3)
    chip.set_pin("PD3", True)
    listen(chip, bus, 60, 0.3)
    assert (heard[topics.STOPS].latched, chip.motor_history) == ((SWITCH_STOP,), [[1] * 4])
    bus.publish(topics.RESET, None)
    listen(chip, bus, 5, 0.3)
    assert (heard[topics.STOPS].latched, chip.low_counts != BRAKING) == ((), True)


def test_the_doctor_names_a_switch_that_is_off_from_the_boot_and_its_other_polarity(cold):
    cold.set_pin("PD3", False)
    probe = Probe(cold.library.settings, LISTEN)
    listen(cold.start(), Bus([probe]), BOOT_TICKS)
    finding = link_fault(probe.readings, cold.library.settings)
    assert finding.text == "the enable switch is off"
    assert "set board.enable_level to low" in finding.advice


def test_a_board_that_was_flashed_for_other_wiring_is_not_driven(mirrored, library):
    bus, heard = bridged(mirrored, library.settings)
    listen(mirrored, bus, 55)
    listen(mirrored, bus, 10, 0.3)
    assert "the section `board` differs" in heard[topics.SERIAL_LINK].reason
    assert mirrored.low_counts == BRAKING
