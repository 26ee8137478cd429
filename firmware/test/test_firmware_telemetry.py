"""Boot, odometry, ranges, edges and the lines that report them."""

import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock_core.errors import InputError
from paddock_core.settings.vehicle import Vehicle

COUNTS_PER_DEG_S = 131
NUMBER = r"-?\d+\.\d"
LINE = re.compile(
    rf"BOOT|STOP:(ESTOP|WATCHDOG)|TLM:({NUMBER},){{6}}\d+,[01]|EDG[01]:({NUMBER},){{2}}(OPEN|FACE)"
    r"|CFG:[\d.,]+\*[0-9a-f]{8}"
)
IR_AT_CM = {10: 3100, 20: 1800, 30: 1176, 40: 897, 50: 725, 62: 589, 79: 466, None: 100}


def test_boot_is_announced_and_everything_starts_at_zero(new_bench):
    bench = new_bench(ready=False)
    bench.counts = [40_000, 123]
    bench.tick(100)
    at_rest = "TLM:0.0,0.0,0.0,0.0,0.0,0.0,0,0"
    assert bench.lines == ["BOOT"] + [at_rest, bench.config.settings_line, *[at_rest] * 19] * 2


@pytest.mark.parametrize("rolling_mps", [0.0, 0.5])
def test_car_is_drivable_within_300_ms_of_boot(new_bench, rolling_mps):
    bench = new_bench(ready=False)
    bench.wheel_mps = [rolling_mps] * 2
    bench.drive(200, ticks=10)
    assert bench.outputs.brake
    bench.drive(200, ticks=19)
    assert not bench.outputs.brake


@pytest.mark.parametrize("speed_mps", [0.7, -0.7])
def test_ahead_is_plus_y_however_often_the_encoders_wrap(bench, speed_mps):
    bench.wheel_mps = [speed_mps] * 2
    bench.tick(3000)
    assert bench.telemetry[-1][:3] == [0.0, pytest.approx(speed_mps * 3000, abs=0.1), 0.0]


def test_crawl_is_not_lost_far_from_the_start(new_bench):
    bench = new_bench(Vehicle(top_speed_mps=20, wheel_diameter_m=0.5))
    bench.wheel_mps = [250.0] * 2
    bench.tick(2000)
    bench.wheel_mps = [0.01] * 2
    bench.tick(1000)
    assert bench.telemetry[-1][1] == pytest.approx(500_010, abs=0.3)


@pytest.mark.parametrize(("left_deg_s", "x_sign", "heading"), [(45, -1, 270.0), (-45, 1, 90.0)])
def test_heading_is_clockwise_and_x_is_to_the_right(bench, left_deg_s, x_sign, heading):
    bench.wheel_mps = [0.3, 0.3]
    bench.inputs.gyro_counts = left_deg_s * COUNTS_PER_DEG_S
    bench.tick(200)
    radius_cm = 30 / math.radians(45)
    assert bench.telemetry[-1][:3] == pytest.approx(
        [x_sign * radius_cm, radius_cm, heading], abs=0.06
    )


def test_heading_just_left_of_ahead_never_reads_360(bench):
    bench.wheel_mps = [0.3, 0.3]
    bench.inputs.gyro_counts = 13
    bench.tick(100)
    assert {row[2] for row in bench.telemetry} == {0.0, 359.9}


def heading_after_a_straight(bench, ticks=1000):
    """How far the heading strays, in degrees."""
    bench.tick(5)
    before = bench.telemetry[-1][2]
    bench.wheel_mps = [0.3, 0.3]
    bench.drive(300, ticks=ticks)
    return math.remainder(bench.telemetry[-1][2] - before, 360)


def test_gyro_bias_is_taken_at_rest_even_if_an_encoder_flickers(new_bench):
    bench = new_bench(ready=False)
    bench.inputs.gyro_counts = 400
    for tick in range(14):
        bench.counts[0] = tick % 2
        bench.tick()
    bench.drive(300)
    assert not bench.outputs.brake
    assert heading_after_a_straight(bench) == pytest.approx(0, abs=0.05)


def test_turn_during_a_boot_on_the_move_is_not_taken_for_bias(new_bench):
    bench = new_bench(ready=False)
    bench.wheel_mps = [0.3 - 0.075, 0.3 + 0.075]
    bench.inputs.gyro_counts = 400 + round(math.degrees(1.0) * COUNTS_PER_DEG_S)
    bench.drive(300, 1000, ticks=100)
    assert bench.telemetry[-1][2] == pytest.approx(360 - math.degrees(0.99), abs=0.3)

    bench.inputs.gyro_counts = 400
    bench.wheel_mps = [0.0, 0.0]
    bench.drive(0, ticks=20)
    assert heading_after_a_straight(bench) == pytest.approx(0, abs=0.05)


def test_bias_follows_a_warming_gyro_and_the_heading_stands_with_the_car(bench):
    bench.inputs.gyro_counts = 20
    bench.tick(1000)
    assert bench.telemetry[-1][2] == 0.0
    assert heading_after_a_straight(bench) == pytest.approx(0, abs=0.05)


def test_a_braked_car_that_is_turned_counts_the_turn_and_keeps_its_bias(bench):
    bench.tick(30)
    bench.inputs.gyro_counts = -25 * COUNTS_PER_DEG_S
    bench.tick(40)
    bench.inputs.gyro_counts = 0
    bench.tick(10)
    assert bench.telemetry[-1][2] == pytest.approx(10, abs=0.1)
    assert heading_after_a_straight(bench) == pytest.approx(0, abs=0.05)


def test_a_wrong_bias_does_not_turn_a_standing_car_for_ever(bench):
    bench.inputs.gyro_counts = 5 * COUNTS_PER_DEG_S
    bench.tick(210)
    heading = bench.telemetry[-1][2]
    bench.tick(200)
    assert bench.telemetry[-1][2] == heading


def test_carrying_the_car_does_not_spoil_the_bias(bench):
    bench.tick(10)
    for tick in range(120):
        bench.inputs.gyro_counts = 3000 + 1000 * (tick % 2)
        bench.tick()
    bench.inputs.gyro_counts = 0
    assert heading_after_a_straight(bench) == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    ("counts", "range_cm"),
    [(4095, 10), (3100, 10), (2250, 15), (1800, 20), (1176, 30), (725, 50), (460, 80), (459, 0)],
)
def test_ir_follows_the_calibration_and_sharps_curve(bench, counts, range_cm):
    bench.inputs.ir_counts = [counts, 0]
    bench.tick(5)
    assert bench.telemetry[-1][4:6] == [range_cm, 0]


@pytest.mark.parametrize(("echo_us", "range_cm"), [(5831, 100), (0, 0), (38_000, 0)])
def test_each_ultrasonic_measurement_is_fresh_in_one_line(bench, echo_us, range_cm):
    bench.inputs.echo_fresh, bench.inputs.echo_us = True, echo_us
    bench.tick(8)
    assert [(row[3], row[7]) for row in bench.telemetry] == [(range_cm, 1)] + [(range_cm, 0)] * 2


def test_battery_is_reported_in_millivolts(bench):
    bench.inputs.battery_counts = 1365
    bench.tick(5)
    assert bench.telemetry[-1][6] == 12_100


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("ranges_cm", "edges"),
    [
        ([None, 30, 30, 30, None, None], ["0.0,2.0,FACE", "0.0,5.0,OPEN"]),
        ([20, 40, 40, 20, 20], ["0.0,2.0,OPEN", "0.0,4.0,FACE"]),
        ([50, 79, None], ["0.0,2.0,OPEN"]),
        ([30, 30, 30], []),
        ([None, 30, None, 30, None], []),
        ([30, None, 10, 30, 30], []),
        ([20, 30, 40, 50, 50], []),
        ([None, 62, 62, 79, 79, None, None], []),
    ],
)
def test_edge_is_a_held_jump_to_or_from_a_near_face(new_bench, side, ranges_cm, edges):
    bench = new_bench(ready=False)
    bench.inputs.ir_counts[side] = IR_AT_CM[ranges_cm[0]]
    bench.tick(15)
    bench.wheel_mps = [1.0, 1.0]
    for range_cm in ranges_cm:
        bench.inputs.ir_counts[side] = IR_AT_CM[range_cm]
        bench.tick()
    assert bench.events == ["BOOT"] + [f"EDG{side}:{edge}" for edge in edges]


def test_blocked_uart_drops_whole_lines_and_keeps_room_for_a_stop(bench):
    bench.tick(500, drain=False)
    bench.inputs.echo_fresh = True
    bench.send(b"Q\0\0\0\0")
    bench.tick(10, drain=False)
    dropped = bench.firmware.dropped_lines
    bench.tick(10)
    assert dropped > 150
    assert all(LINE.fullmatch(line) for line in bench.lines)
    # One line of settings was sent, or dropped, behind every twentieth of telemetry.
    settings_lines = len(bench.telemetry) // 20 + 1
    assert len(bench.lines) - 1 + bench.firmware.dropped_lines == 520 * 0.4 + settings_lines
    assert bench.events == ["STOP:ESTOP"]
    assert sum(row[7] for row in bench.telemetry) == 1


word = st.sampled_from([0, 2**15, 2**16 - 1]) | st.integers(0, 2**16 - 1)


@given(st.lists(st.tuples(word, word, word, word, st.integers(0, 2**32 - 1)), max_size=12))
def test_any_raw_inputs_give_legal_outputs_and_well_formed_lines(new_bench, samples):
    bench = new_bench()
    for left, right, gyro, adc, echo_us in samples:
        bench.counts = [left, right]
        bench.inputs.gyro_counts = gyro - 2**15
        bench.inputs.ir_counts = [adc, left]
        bench.inputs.battery_counts = adc
        bench.inputs.echo_fresh, bench.inputs.echo_us = True, echo_us
        bench.drive(right % 1501 - 750, left - 2**15, ticks=3)
        assert max(map(abs, bench.outputs.pwm)) <= 1580
        assert 101 <= bench.outputs.servo_counts <= 206
    assert all(LINE.fullmatch(line) for line in bench.lines)
    assert all(0 <= row[2] < 360 for row in bench.telemetry)


def test_encoders_too_fine_for_16_bits_are_refused(new_bench):
    with pytest.raises(InputError, match="encoder_counts"):
        new_bench(Vehicle(top_speed_mps=20, encoder_counts=100_000))
