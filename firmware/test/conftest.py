"""Builds the firmware a second time, under UBSan, and puts a bench round it."""

import dataclasses
import importlib.util
import runpy
import struct
from pathlib import Path

import pytest
from board_bench import booted
from fake_chip import FakeChip, build_for_host

import paddock_sim.vehicle.firmware
from paddock_core.settings.vehicle import Vehicle
from paddock_sim.vehicle.firmware import BYTE_S, TICK_S, Firmware, FirmwareConfig

SANITIZE = [
    "-O1",
    "-fsanitize=undefined,float-cast-overflow,float-divide-by-zero",
    "-fno-sanitize-recover=all",
    # Python's own flags define signed overflow, which would hide it from UBSan.
    "-fstrict-overflow",
    "-fno-wrapv",
]
PREAMBLE = """
/* An abort makes pytest name the test; UBSan's usual exit would leave no trace. */
const char *__ubsan_default_options(void) { return "abort_on_error=1"; }
static int overflowing_add(int a, int b) { return a + b; }
"""


class CountingFirmware(Firmware):
    """With the core's own counters."""

    @property
    def bad_frames(self):
        return paddock_sim.vehicle.firmware.lib.pd_bad_frames(self._core)

    @property
    def dropped_lines(self):
        return paddock_sim.vehicle.firmware.lib.pd_dropped_lines(self._core)


class Bench:
    """A board whose inputs the test sets by hand, and that has sent `lines` so far."""

    def __init__(self, vehicle=None, start_s=0.0, ready=True, **config_changes):
        self.config = dataclasses.replace(FirmwareConfig.of(vehicle or Vehicle()), **config_changes)
        self.firmware = CountingFirmware(self.config)
        self.inputs, self.outputs = self.firmware.inputs, self.firmware.outputs
        self.now_s = start_s
        self.wheel_mps = [0.0, 0.0]
        self.counts = [0.0, 0.0]
        self.sent = b""
        if ready:
            self.tick(15)
            self.sent = b""

    @staticmethod
    def v_frame(speed_mm_s, yaw_mrad_s=0):
        return struct.pack("<chh", b"V", speed_mm_s, yaw_mrad_s)

    def send(self, data, pause_s=0.0):
        self.now_s += pause_s
        for byte in data:
            self.now_s += BYTE_S
            self.firmware.receive(byte, self.now_s)

    def drive(self, speed_mm_s, yaw_mrad_s=0, ticks=1):
        """Send a target before each tick."""
        for _ in range(ticks):
            self.send(self.v_frame(speed_mm_s, yaw_mrad_s))
            self.tick()

    def tick(self, ticks=1, drain=True):
        for _ in range(ticks):
            self.now_s += TICK_S
            for side in (0, 1):
                self.counts[side] += self.wheel_mps[side] * TICK_S / self.config.metres_per_count
                self.inputs.encoders[side] = round(self.counts[side]) % 2**16
            self.firmware.tick()
            self.inputs.echo_fresh = False
            if drain:
                self.sent += self.firmware.transmit()

    @property
    def lines(self):
        return self.sent.decode("ascii").split("\r\n")[:-1]

    @property
    def events(self):
        return [line for line in self.lines if not line.startswith(("TLM:", "CFG:"))]

    @property
    def telemetry(self):
        """The fields of every TLM line."""
        rows = [line[4:].split(",") for line in self.lines if line.startswith("TLM:")]
        return [[float(field) for field in row] for row in rows]


@pytest.fixture(scope="session")
def sanitized_build(tmp_path_factory):
    script = runpy.run_path(str(Path(__file__).parents[1] / "host/build_ffi.py"))
    builder = script["make_builder"]("_sanitized", SANITIZE, PREAMBLE)
    builder.cdef("int overflowing_add(int, int);")
    return Path(builder.compile(tmpdir=str(tmp_path_factory.mktemp("ubsan"))))


@pytest.fixture(scope="module")
def new_bench(sanitized_build):
    """Makes benches that run the sanitized build."""
    spec = importlib.util.spec_from_file_location("_sanitized", sanitized_build)
    binding = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paddock_sim.vehicle.firmware, "ffi", binding.ffi)
        patch.setattr(paddock_sim.vehicle.firmware, "lib", binding.lib)
        yield Bench


@pytest.fixture
def bench(new_bench):
    return new_bench()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build_for_host(tmp_path_factory.mktemp("board"))


@pytest.fixture(scope="module")
def mirrored_library(tmp_path_factory):
    """A car with every part the other way round, and no battery pin."""
    return build_for_host(
        tmp_path_factory.mktemp("mirrored"),
        **dict.fromkeys(("left_motor_sign", "right_motor_sign", "left_encoder_sign"), -1),
        gyro_sign=-1,
        right_encoder_sign=1,
        servo_left=200,
        servo_centre=150,
        servo_right=95,
        battery_pin="none",
        enable_level="low",
    )


@pytest.fixture
def cold(library):
    return FakeChip(library)


@pytest.fixture
def chip(cold):
    return booted(cold)


@pytest.fixture
def mirrored(mirrored_library):
    return booted(FakeChip(mirrored_library))
