"""The STM32 board layer on the host: its encoders, gyro and range sensors."""

import pytest
from board_bench import (
    BATTERY,
    BRAKING,
    COUNTS_PER_DEG_S,
    FRESH,
    FRONT,
    HEADING,
    LEFT,
    Y,
    booted,
    drive,
    events,
    roll,
    telemetry,
)

from paddock_serial.protocol import RELEASE_FRAME


def test_1527_counts_are_one_turn_of_the_wheel_through_the_counters_wrap(chip):
    assert roll(chip, 509, -509, 3)[Y] == 20.4
    assert roll(chip, -509, 509, 9)[Y] == -40.8


def test_settings_reverse_the_encoders(mirrored):
    assert roll(mirrored, -509, 509, 3)[Y] == 20.4


def heading_after_a_turn(chip, counts):
    """The gyro reads `counts` beyond its bias for half a second."""
    drive(chip, 300)
    chip.gyro.counts += counts
    chip.run(50)
    chip.gyro.counts -= counts
    return telemetry(chip.run(5))[-1][HEADING]


@pytest.mark.parametrize(("address", "bias"), [(0x68, 0), (0x69, 300), (0x68, -300)])
def test_the_gyro_is_found_at_either_address_and_turns_the_heading_left(cold, address, bias):
    cold.gyro.address, cold.gyro.counts = address, bias
    assert heading_after_a_turn(booted(cold), 90 * COUNTS_PER_DEG_S) == 315.0
    assert cold.gyro.registers[2, 0x01] == 0b011_00_1


def test_a_reversed_gyro_at_its_full_scale_keeps_its_sign(mirrored):
    assert heading_after_a_turn(mirrored, -32768) == pytest.approx(360 - 125.1, abs=0.1)


@pytest.mark.parametrize("address", [0x68, 0x69])
@pytest.mark.parametrize("deaf_us", [70_000, 100_000, 110_000])
def test_a_gyro_that_is_slow_to_power_up_is_no_fault(cold, address, deaf_us):
    cold.gyro.address, cold.gyro.deaf_until_us = address, deaf_us
    assert events(cold.start().run(50)) == ["BOOT"]


def test_a_gyro_that_a_reset_cut_off_in_a_byte_and_in_another_bank_is_freed(cold):
    cold.i2c.held_for_clocks, cold.gyro.bank = 8, 2
    assert heading_after_a_turn(booted(cold), -90 * COUNTS_PER_DEG_S) == 45.0


@pytest.mark.parametrize("defect", ["absent", "another chip", "bus held"])
def test_without_a_gyro_it_boots_latched_says_why_and_drives_after_r(cold, defect):
    if defect == "absent":
        cold.gyro.address = None
    elif defect == "another chip":
        cold.gyro.registers[0, 0x00] = 0x71
    else:
        cold.i2c.held_for_clocks = 10**9
    assert events(cold.start().run(35)) == ["BOOT", "FAULT:GYRO", "STOP:ESTOP"]
    drive(cold, 300, ticks=20)
    assert cold.low_counts == BRAKING
    cold.send(RELEASE_FRAME)
    cold.run(1)
    drive(cold, 300)
    assert cold.low_counts != BRAKING
    lines = cold.run(100)
    assert (len(telemetry(lines)), lines.count("FAULT:GYRO")) == (40, 1)
    assert cold.watchdog.longest_fast_us < 15_000


def test_two_missed_readings_of_the_gyro_do_not_stop_the_car(chip):
    drive(chip, 300)
    chip.gyro.deaf_until_us = chip.now_us + 20_000
    assert events(chip.run(10)) == []
    assert chip.low_counts != BRAKING


def test_a_gyro_that_loses_power_stops_the_car_and_comes_back_with_a_new_bias(chip):
    drive(chip, 300)
    chip.gyro.power_on()
    chip.gyro.counts = 200
    assert events(chip.run(4)) == ["FAULT:GYRO", "STOP:ESTOP"]
    assert chip.low_counts == BRAKING
    chip.run(40)
    chip.send(RELEASE_FRAME)
    chip.run(1)
    assert heading_after_a_turn(chip, -90 * COUNTS_PER_DEG_S) == 45.0


def test_the_left_ir_is_pa2_the_right_is_pa3_and_the_battery_is_pb0_through_11(chip):
    chip.adc.counts.update({2: 2250, 3: 1176, 8: 1365})
    assert telemetry(chip.run(5))[-1][LEFT : BATTERY + 1] == [15.0, 30.0, 12_100]


def test_no_battery_pin_is_0_mv(mirrored):
    mirrored.adc.counts[8] = 1365
    assert telemetry(mirrored.run(5))[-1][BATTERY] == 0


def test_a_dead_adc_is_named_and_sees_nothing(chip):
    chip.adc.counts[2], chip.adc.works = 2250, False
    lines = chip.run(100)
    assert events(lines) == ["FAULT:ADC"]
    assert [row[LEFT] for row in telemetry(lines)] == [0] * 40


# At 1.44 m the echo ends about when a tick begins.
@pytest.mark.parametrize("range_cm", [2, 50, 140, 144, 148, 399])
def test_the_echo_gives_the_range_20_times_a_second(cold, range_cm):
    cold.sonar.echo_us = round(range_cm * 2e4 / 343)
    rows = telemetry(booted(cold).run(50))
    assert [row[FRONT] for row in rows] == pytest.approx([range_cm] * 20, abs=0.11)
    assert sum(row[FRESH] for row in rows) == 10


@pytest.mark.parametrize("echo_us", [38_000, 200_000])
def test_the_long_pulse_for_no_echo_is_a_fresh_zero_and_no_fault(chip, echo_us):
    chip.sonar.echo_us = echo_us
    chip.run(15)
    lines = chip.run(100)
    assert events(lines) == []
    assert {row[FRONT] for row in telemetry(lines)} == {0}
    assert "0000" not in "".join(line[-1] for line in lines if "TLM" in line)


@pytest.mark.parametrize("stuck_high", [False, True])
def test_a_dead_ultrasonic_sensor_is_named_is_never_fresh_and_may_come_back(chip, stuck_high):
    chip.sonar.echo_us = 1_500_000 if stuck_high else None
    chip.run(40)
    lines = chip.run(100)
    assert events(lines) == ["FAULT:ULTRASONIC"]
    assert not any(row[FRESH] for row in telemetry(lines))
    chip.sonar.echo_us = 1166
    chip.run(30)
    lines = chip.run(100)
    assert events(lines) == []
    assert {row[FRONT] for row in telemetry(lines)} == {20.0}
