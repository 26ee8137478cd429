"""The firmware in a car on a stand, wired rightly or wrongly, and on a pty if need be."""

import math
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

from paddock_core.geometry import Pose
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_ros.bus import Bus
from paddock_serial.bridge import UART
from paddock_serial.probe import Probe
from paddock_sim.pty_link import PtyLink
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.emulator import run_in_real_time
from paddock_sim.vehicle.firmware import FirmwareConfig
from paddock_sim.vehicle.world import STEP_S, World

PWM_PERIOD, SERVO_CENTRE, GYRO_COUNTS_PER_DEG_S = 1600, 143, 131
PATIENT = ("--set", "serial.link_timeout_s=5")


@dataclass(frozen=True)
class Wiring:
    """1 is right, -1 reversed and 0 dead. Pairs are left, right."""

    motors: tuple[int, int] = (1, 1)
    encoders: tuple[int, int] = (1, 1)
    servo: int = 1
    gyro: int = 1


class Stand(World):
    """Each wheel turns by itself. A hand turns the car while `hand_deg_s` is set."""

    def __init__(self, wiring=None, blocks=()):
        settings = changed(Settings(), {"sim.seed": 1})
        super().__init__(settings, blocks, Pose())
        self.wiring, self.config = wiring or Wiring(), FirmwareConfig.of(settings.vehicle)
        self.wheels_mps, self.rolled_m = [0.0, 0.0], [0.0, 0.0]
        self.driven_mps = [0.0, 0.0]
        self.hand_deg_s = 0.0

    @property
    def steering(self):
        """Left positive."""
        return self.wiring.servo * (SERVO_CENTRE - self._firmware.outputs.servo_counts)

    def _move(self):
        inputs, outputs = self._firmware.inputs, self._firmware.outputs
        pwm, braking = list(outputs.pwm), outputs.brake
        # The body stands, so that the range sensors and the battery read as at rest.
        self._firmware.brake()
        super()._move()
        outputs.pwm, outputs.brake = pwm, braking
        for side in (0, 1):
            free_mps = (
                self.wiring.motors[side] * pwm[side] / PWM_PERIOD * self.config.free_speed_mps
            )
            self.wheels_mps[side] += (free_mps - self.wheels_mps[side]) * (0.5 if braking else 0.15)
            self.rolled_m[side] += self.wheels_mps[side] * STEP_S
            counts = self.wiring.encoders[side] * self.rolled_m[side] / self.config.metres_per_count
            inputs.encoders[side] = math.floor(counts) % 2**16
        if not braking:
            self.driven_mps = list(self.wheels_mps)
            inputs.gyro_counts += round(self.wiring.gyro * self.hand_deg_s * GYRO_COUNTS_PER_DEG_S)


def hear(world, trial, settings=None):
    """One trial on the world's own clock, and then the halt and the pause that follow it."""
    probe = Probe(settings or Settings(), trial)
    bus = Bus([probe])
    uart.wire_uart(bus, UART, world)
    while not probe.finished:
        uart.step(bus, UART, world)
    for _ in range(40):
        uart.step(bus, UART, world)
    return probe.readings


@contextmanager
def plugged_in(world, path):
    stop = threading.Event()
    with PtyLink(path) as link:
        thread = threading.Thread(target=run_in_real_time, args=(world, link, stop))
        thread.start()
        try:
            yield world
        finally:
            stop.set()
            thread.join()


def until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
