"""The firmware behind a real pty, in real time, with pyserial as the host."""

import queue
import select
import struct
import threading
import time

import pytest
import serial

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_sim.pty_link import READ_BYTES, PtyLink
from paddock_sim.vehicle.emulator import MAX_UNSENT_BYTES, run_in_real_time
from paddock_sim.vehicle.world import World

Q, R = b"Q\0\0\0\0", b"R\0\0\0\0"
FORWARD = struct.pack("<chh", b"V", 300, 0)


class Rig:
    """An emulator in a thread, and a port on its pty."""

    def __init__(self, link, port):
        self.world = World(Settings(), [], Pose())
        self.link, self.port = link, port
        self.events = []
        self.ahead_cm = 0.0
        self.stop = threading.Event()
        self._jobs = queue.SimpleQueue()
        self.thread = threading.Thread(
            target=run_in_real_time, args=(self.world, link, self.stop, self._on_step)
        )

    def _on_step(self):
        if not self._jobs.empty():
            self._jobs.get()()

    def between_steps(self, job):
        self._jobs.put(job)

    def until(self, condition, sending=b""):
        """Read lines, and answer each with `sending`."""
        deadline_s = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline_s
            line = self.port.readline().decode()
            assert line.endswith("\r\n")
            if line.startswith("TLM:"):
                self.ahead_cm = float(line.split(",")[1])
            elif not line.startswith("CFG:"):
                self.events.append(line.strip())
            self.port.write(sending)

    def at_speed(self):
        return self.world.speed_mps > 0.25

    def at_rest(self):
        return self.world.speed_mps == 0


@pytest.fixture
def rig(tmp_path):
    with (
        PtyLink(tmp_path / "uart") as link,
        serial.Serial(str(link.link), 115200, timeout=10) as port,
    ):
        rig = Rig(link, port)
        rig.thread.start()
        try:
            rig.until(lambda: rig.events == ["BOOT"])
            rig.events.clear()
            yield rig
        finally:
            rig.stop.set()
            rig.thread.join()


def test_watchdog_stops_the_car_when_the_host_falls_silent(rig):
    rig.until(rig.at_speed, FORWARD)
    silent_from_s = rig.world.time_s
    rig.port.write(FORWARD)
    rig.until(lambda: rig.events)
    assert rig.events == ["STOP:WATCHDOG"]
    assert rig.world.braking
    assert rig.world.time_s - silent_from_s >= 0.75
    rig.until(rig.at_rest)
    rig.until(rig.at_speed, FORWARD)


def test_latch_outlasts_v_and_a_new_host_until_r(rig):
    rig.until(rig.at_speed, FORWARD)
    rig.port.write(FORWARD[:3] + Q)
    rig.until(lambda: rig.events and rig.at_rest())
    stopped_at = rig.world.pose
    rig.port.close()
    rig.port.open()
    rig.until(lambda: rig.events == ["STOP:ESTOP"] * 2, FORWARD)
    assert rig.world.pose == stopped_at
    rig.port.write(R)
    rig.until(rig.at_speed, FORWARD)


def test_rebooted_board_says_so_and_starts_again_from_zero(rig):
    rig.until(lambda: rig.ahead_cm > 8, FORWARD)
    rig.between_steps(rig.world.reboot)
    rig.until(lambda: rig.events, FORWARD)
    assert rig.events == ["BOOT"]
    rig.until(lambda: rig.ahead_cm < 2)
    rig.until(lambda: rig.ahead_cm > 3, FORWARD)


def test_stall_longer_than_the_watchdog_does_not_trip_it(rig, caplog):
    over = threading.Event()

    def stall_while_the_host_keeps_sending():
        for _ in range(18):
            rig.port.write(FORWARD)
            rig.stop.wait(0.05)
        over.set()

    rig.until(rig.at_speed, FORWARD)
    rig.between_steps(stall_while_the_host_keeps_sending)
    rig.until(over.is_set, FORWARD)
    resumed_s = rig.world.time_s
    rig.until(lambda: rig.world.time_s > resumed_s + 1, FORWARD)
    assert rig.events == []
    assert "fell behind" in caplog.text


def test_stall_in_the_middle_of_a_frame_does_not_cut_it(tmp_path):
    world = World(Settings(), [], Pose())
    stop, sent = threading.Event(), []

    with PtyLink(tmp_path / "uart") as link, serial.Serial(str(link.link)) as port:

        def send_half_a_frame_and_stall():
            if world.time_s > 0.15 and len(sent) < 2:
                sent.append(port.write(FORWARD[:2] if not sent else FORWARD[2:]))
                assert select.select([link], [], [], 10)[0]
                stop.wait(0.03)
            if not world.braking or world.time_s > 0.6:
                stop.set()

        run_in_real_time(world, link, stop, send_half_a_frame_and_stall)
    assert not world.braking


def test_flood_is_held_to_the_baud_rate_and_a_q_behind_it_still_stops(rig):
    backlog = []
    flood = threading.Thread(target=rig.port.write, args=(b"x" * 12_000 + Q,))
    flood.start()
    rig.until(lambda: backlog.append(rig.world.unsent_bytes) or rig.events)
    flood.join()
    assert rig.events == ["STOP:ESTOP"]
    assert 1000 < max(backlog) < MAX_UNSENT_BYTES + READ_BYTES
