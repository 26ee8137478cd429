"""The framer, on a line that loses, adds and garbles bytes."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock_core.settings.vehicle import Vehicle

Q, R = b"Q\0\0\0\0", b"R\0\0\0\0"


def v_frame(speed_mm_s, yaw_mrad_s=0):
    return struct.pack("<chh", b"V", speed_mm_s, yaw_mrad_s)


# Payloads and noise are rich in the bytes that mean something to the framer.
awkward = st.sampled_from([0, 1, 2, *b"VQR"])
noise = awkward | st.integers(0, 255)
v_frames = st.builds(
    v_frame,
    awkward | st.sampled_from([-750, 750]) | st.integers(-750, 750),
    awkward | awkward.map(lambda high: high << 8) | st.integers(-(2**15), 2**15 - 1),
)


@st.composite
def damaged(draw, frames, most_faults):
    stream = bytearray(b"".join(draw(st.lists(frames, min_size=1, max_size=5))))
    for _ in range(draw(st.integers(1, most_faults))):
        at = draw(st.integers(0, len(stream)))
        stream[at : at + draw(st.integers(0, 4))] = draw(st.lists(noise, max_size=3))
    return bytes(stream)


any_damage = damaged(v_frames | st.sampled_from([Q, R]), most_faults=4)


def is_latched(bench):
    bench.send(v_frame(200), pause_s=0.003)
    bench.tick()
    return bench.outputs.brake


@settings(max_examples=300)
@given(stream=any_damage, pause_s=st.sampled_from([0.003, 0.0]))
def test_next_q_stops_the_car_after_any_damage(new_bench, stream, pause_s):
    bench = new_bench()
    bench.drive(500)
    bench.send(stream)
    bench.send(Q, pause_s)
    assert bench.outputs.brake
    assert is_latched(bench)
    assert "STOP:ESTOP" in bench.events


@settings(max_examples=300)
@given(stream=any_damage)
def test_no_damage_drives_a_wheel_harder_than_top_speed_does(new_bench, stream):
    # Strong motors, so that the PWM limit cannot hide a target that is too high.
    flat_out, bench = new_bench(free_speed_mps=2.0), new_bench(free_speed_mps=2.0)
    flat_out.drive(750)
    for byte in stream:
        bench.send([byte])
        bench.firmware.tick()
        assert max(map(abs, bench.outputs.pwm)) <= flat_out.outputs.pwm[0] < 1580


@given(frame=v_frames, kept=st.integers(1, 4))
def test_v_cut_by_q_never_becomes_full_throttle(new_bench, frame, kept):
    meant, bench = new_bench(free_speed_mps=2.0), new_bench(free_speed_mps=2.0)
    # A lone header takes the Q for its low byte, for the one byte's time until the Q is whole.
    meant.drive(max(abs(struct.unpack("<chh", frame)[1]), ord("Q")))
    for byte in frame[:kept] + Q:
        bench.send([byte])
        bench.firmware.tick()
        assert abs(sum(bench.outputs.pwm)) <= sum(meant.outputs.pwm) + 2


@given(stream=any_damage, frame=v_frames)
def test_v_after_a_pause_is_read_rightly_after_any_damage(new_bench, stream, frame):
    clean, bench = new_bench(), new_bench()
    bench.send(stream)
    for board in (clean, bench):
        board.send(R + frame, pause_s=0.003)
        board.tick()
    assert list(bench.outputs.pwm) == list(clean.outputs.pwm)
    assert bench.outputs.servo_counts == clean.outputs.servo_counts


@given(frames=st.lists(v_frames, min_size=1, max_size=8))
def test_sound_frames_never_fake_a_stop(new_bench, frames):
    bench = new_bench()
    bench.send(b"".join(frames))
    assert not is_latched(bench)
    assert bench.firmware.bad_frames == 0


@pytest.mark.parametrize("kept", [1, 2, 3, 4])
@pytest.mark.parametrize("speed_mm_s", [0, 81, 300, -750])
def test_cut_v_followed_at_once_by_q_stops_the_car(bench, kept, speed_mm_s):
    bench.drive(100)
    bench.send(v_frame(speed_mm_s)[:kept] + Q)
    assert is_latched(bench)


def test_no_one_lost_or_added_byte_releases_the_latch(new_bench):
    stream = Q + v_frame(0x52) + Q + v_frame(0, 0x52) + v_frame(0) + v_frame(0, 0x5200) + Q
    for at in range(len(stream)):
        head, tail = stream[:at], stream[at:]
        for faulty in [head + tail[1:], *(head + bytes([extra]) + tail for extra in b"RVQ\0x")]:
            bench = new_bench()
            bench.send(Q)
            for byte in faulty:
                # The interrupt sets the brake again for as long as the latch holds.
                bench.outputs.brake = False
                bench.send([byte])
                assert bench.outputs.brake, faulty


@pytest.mark.parametrize("frame", [b"R\0\0\0\1", b"R\1\0\0\0", b"QR\0\0\0\0", b"xR\0\0\0\0"])
def test_doubtful_r_does_not_release_the_latch(bench, frame):
    bench.send(Q + frame)
    assert is_latched(bench)


@pytest.mark.parametrize(("speed_mm_s", "obeyed"), [(750, True), (751, False), (-751, False)])
def test_v_above_the_top_speed_is_a_bad_frame(bench, speed_mm_s, obeyed):
    bench.drive(speed_mm_s)
    assert bench.outputs.brake != obeyed
    assert bench.firmware.bad_frames == (not obeyed)


def test_top_speed_comes_from_the_profile(new_bench):
    bench = new_bench(Vehicle(top_speed_mps=5.5))
    bench.drive(5500)
    assert not bench.outputs.brake


@pytest.mark.parametrize("junk", [b"Q", b"R\7", b"V\0", b"Q\1\2\3", b"\xff\0\7"])
def test_framer_picks_up_at_the_next_header_inside_a_bad_frame(bench, junk):
    bench.send(junk + v_frame(200, 800))
    bench.tick()
    assert bench.outputs.servo_counts == 101


@pytest.mark.parametrize("start_s", [0.0, 2**32 / 1e6 - 0.151])
@pytest.mark.parametrize(("pause_s", "obeyed"), [(0.0018, True), (0.0021, False)])
def test_partial_frame_is_forgotten_after_2_ms(new_bench, start_s, pause_s, obeyed):
    bench = new_bench(start_s=start_s)
    bench.send(v_frame(200)[:3])
    bench.send(v_frame(200)[3:], pause_s)
    bench.tick()
    assert bench.outputs.brake != obeyed


def test_pause_of_one_whole_turn_of_the_clock_is_still_a_pause(bench):
    bench.send(v_frame(200)[:3])
    cut_s = bench.now_s
    bench.tick(200)
    bench.now_s = cut_s + 2**32 / 1e6
    bench.send(v_frame(200)[3:])
    bench.tick()
    assert bench.outputs.brake
