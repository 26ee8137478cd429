"""Steering, wheels, the watchdog and the latch."""

import math

import pytest

Q, R = b"Q\0\0\0\0", b"R\0\0\0\0"


@pytest.mark.parametrize(
    ("speed_mm_s", "yaw_mrad_s", "counts"),
    [
        (200, 0, 143),
        (200, 800, 101),
        (200, -800, 206),
        (200, 32767, 101),
        (-200, 800, 206),
        (-1, -32768, 101),
        (10, 40, 101),
        (200, 400, round(143 - 42 * math.atan(0.143 * 2) / math.atan(0.143 * 4))),
        (10, -20, round(143 + 63 * math.atan(0.143 * 2) / math.atan(0.143 * 4))),
    ],
)
def test_servo_follows_the_curvature(bench, speed_mm_s, yaw_mrad_s, counts):
    bench.drive(speed_mm_s, yaw_mrad_s)
    assert bench.outputs.servo_counts == counts


def test_zero_speed_brakes_and_leaves_the_servo(bench):
    bench.drive(200, 800)
    bench.drive(0, -800)
    assert bench.outputs.brake
    assert list(bench.outputs.pwm) == [0, 0]
    assert bench.outputs.servo_counts == 101


@pytest.mark.parametrize(
    ("speed_mm_s", "yaw_mrad_s", "wheel_mm_s"),
    [(200, 800, (140, 260)), (-200, 800, (-260, -140)), (750, 3000, (404, 750))],
)
def test_wheels_differ_by_the_curve_and_slow_together(
    new_bench, speed_mm_s, yaw_mrad_s, wheel_mm_s
):
    turning = new_bench()
    turning.drive(speed_mm_s, yaw_mrad_s)
    for side in (0, 1):
        straight = new_bench()
        straight.drive(wheel_mm_s[side])
        assert turning.outputs.pwm[side] == pytest.approx(straight.outputs.pwm[side], abs=1)


@pytest.mark.parametrize("sign", [1, -1])
def test_stalled_wheel_reaches_the_pwm_limit_without_winding_up(bench, sign):
    bench.drive(sign * 300, ticks=1000)
    assert list(bench.outputs.pwm) == [sign * 1580] * 2
    bench.wheel_mps = [sign * 0.6] * 2
    bench.drive(sign * 300, ticks=100)
    assert abs(bench.outputs.pwm[0]) < 400


def test_correction_learnt_at_speed_does_not_swamp_a_crawl(new_bench):
    bench = new_bench(friction_duty=0.03)
    bench.wheel_mps = [0.55, 0.55]
    bench.drive(600, ticks=200)
    bench.wheel_mps = [0.02, 0.02]
    bench.drive(20)
    assert 0 < bench.outputs.pwm[0] < 150


def test_watchdog_stops_a_stale_target_once_and_does_not_latch(bench):
    bench.drive(200)
    bench.tick(74)
    assert not bench.outputs.brake
    bench.tick()
    assert bench.outputs.brake
    bench.tick(200)
    assert bench.outputs.brake
    assert bench.events == ["STOP:WATCHDOG"]
    bench.drive(200)
    assert not bench.outputs.brake


def test_watchdog_ignores_a_zero_target(bench):
    bench.drive(200)
    bench.drive(0)
    bench.tick(200)
    assert bench.events == []


def test_bad_frames_do_not_feed_the_watchdog(bench):
    bench.drive(200)
    bench.drive(751, ticks=75)
    assert bench.events == ["STOP:WATCHDOG"]


def test_q_brakes_inside_the_interrupt(bench):
    bench.drive(200)
    bench.send(Q[:4])
    assert not bench.outputs.brake
    bench.send(Q[4:])
    assert bench.outputs.brake


def test_latch_is_announced_once_to_a_host_that_keeps_sending_q(bench):
    bench.drive(200)
    for _ in range(40):
        bench.send(Q)
        bench.tick(5)
    assert bench.events == ["STOP:ESTOP"]


def test_latch_ignores_v_and_says_so_twice_a_second(bench):
    bench.send(Q)
    bench.drive(200, 800, ticks=200)
    assert bench.outputs.brake
    assert bench.outputs.servo_counts == 143
    assert bench.events == ["STOP:ESTOP"] * 4
    bench.tick(200)
    assert len(bench.events) == 4
    bench.drive(0)
    assert len(bench.events) == 5


def test_r_clears_the_latch_and_every_earlier_target(bench):
    bench.drive(200)
    bench.send(Q + bench.v_frame(300) + R)
    bench.tick(100)
    assert bench.outputs.brake
    assert bench.events == ["STOP:ESTOP"]
    bench.drive(200)
    assert not bench.outputs.brake


def test_r_clears_the_target_of_a_car_that_is_not_latched(bench):
    bench.drive(200)
    bench.send(R)
    bench.tick()
    assert bench.outputs.brake


def test_r_clears_the_integrators_and_keeps_the_odometry(bench):
    bench.drive(200)
    fresh_pwm = bench.outputs.pwm[0]
    bench.wheel_mps = [0.1, 0.1]
    bench.drive(200, ticks=100)
    bench.wheel_mps = [0.0, 0.0]
    bench.drive(200)
    assert bench.outputs.pwm[0] > fresh_pwm + 100
    bench.send(R)
    bench.drive(200)
    assert bench.outputs.pwm[0] == fresh_pwm
    bench.tick(3)
    assert bench.telemetry[-1][1] == 10.0
