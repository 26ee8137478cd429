"""The UART's frames and lines, to and from metres and radians (x ahead, y left)."""

import math
import re
import struct
from dataclasses import dataclass
from enum import Enum

from paddock_core.geometry import Point, Pose, clamp, wrap_angle
from paddock_core.settings.vehicle import Vehicle
from paddock_core.signals import Side, Velocity
from paddock_serial.flashed import Flashed

STOP_FRAME = b"Q\0\0\0\0"
RELEASE_FRAME = b"R\0\0\0\0"
HALT_FRAME = b"V\0\0\0\0"
TELEMETRY_PERIOD_S = 0.025
MAX_LINE_BYTES = 128

_INT16_MAX = 32767
# Lines have no checksum, so the exact form is all that can reveal a lost byte.
_PLACE = rb"(-?\d{1,9}\.\d),(-?\d{1,9}\.\d)"
_TELEMETRY = re.compile(
    rb"TLM:" + _PLACE + rb",(-?\d{1,3}\.\d)" + rb",(\d{1,3}\.\d)" * 3 + rb"(?:,(\d{1,5}),([01]))?"
)
_EDGE = re.compile(rb"EDG([01]):" + _PLACE + rb",(OPEN|FACE)")


class Event(Enum):
    BOOT = b"BOOT"
    WATCHDOG = b"STOP:WATCHDOG"
    ESTOP = b"STOP:ESTOP"
    SWITCH = b"STOP:SWITCH"


class Fault(Enum):
    """The board repeats each once a second while it lasts. `HANG` comes once, after `BOOT`."""

    GYRO = b"FAULT:GYRO"
    ULTRASONIC = b"FAULT:ULTRASONIC"
    ADC = b"FAULT:ADC"
    ENCODERS = b"FAULT:ENCODERS"
    CRYSTAL = b"FAULT:CRYSTAL"
    HANG = b"FAULT:HANG"

    def describe(self) -> str:
        return {
            Fault.GYRO: "the gyro does not answer",
            Fault.ULTRASONIC: "the ultrasonic sensor does not answer",
            Fault.ADC: "the ADC of the side IR and the battery does not answer",
            Fault.ENCODERS: "the encoders' timers did not start",
            Fault.CRYSTAL: "the crystal did not start, so the heading may be 1% off",
            Fault.HANG: "the firmware hung, and its hardware watchdog restarted it",
        }[self]


@dataclass(frozen=True, slots=True)
class Telemetry:
    """The pose counts from where the board booted. None is "nothing seen" or "not reported"."""

    pose: Pose
    front_m: float | None
    left_m: float | None
    right_m: float | None
    battery_v: float | None
    front_fresh: bool | None


@dataclass(frozen=True, slots=True)
class EdgeReport:
    side: Side
    point: Point
    met_face: bool


Report = Telemetry | EdgeReport | Flashed | Event | Fault


def velocity_frame(velocity: Velocity, vehicle: Vehicle) -> bytes:
    """The `V` for a finite velocity. Speed is held to the top speed without changing the curve."""
    top_mps = vehicle.top_speed_mps
    speed_mm_s = round(clamp(velocity.speed_mps, -top_mps, top_mps) * 1000)
    if not speed_mm_s:
        return HALT_FRAME
    lock = vehicle.max_curvature
    curvature = clamp(velocity.yaw_rate_rps / velocity.speed_mps, -lock, lock)
    yaw_mrad_s = speed_mm_s * curvature * vehicle.min_radius_m / vehicle.command_radius_m
    return struct.pack("<chh", b"V", speed_mm_s, round(clamp(yaw_mrad_s, -_INT16_MAX, _INT16_MAX)))


def travel_at_curvature(curvature: float, vehicle: Vehicle) -> float:
    """The share of full lock to which the board sends the servo, for a `V` of this curvature."""
    slope = vehicle.wheelbase_m / vehicle.command_radius_m
    return math.atan(slope * clamp(curvature * vehicle.min_radius_m, -1, 1)) / math.atan(slope)


def curvature_at_travel(travel: float, vehicle: Vehicle) -> float:
    slope = vehicle.wheelbase_m / vehicle.command_radius_m
    return math.tan(travel * math.atan(slope)) / slope / vehicle.min_radius_m


def parse_line(line: bytes) -> Report | None:
    """What a line without its ending reports, or None if it is damaged."""
    if match := _TELEMETRY.fullmatch(line):
        right, ahead, heading, front, left_ir, right_ir, battery, fresh = match.groups()
        return Telemetry(
            Pose(*_point(right, ahead), wrap_angle(-math.radians(float(heading)))),
            float(front) / 100 or None,
            float(left_ir) / 100 or None,
            float(right_ir) / 100 or None,
            int(battery or 0) / 1000 or None,
            None if fresh is None else fresh == b"1",
        )
    if match := _EDGE.fullmatch(line):
        side = Side.LEFT if match[1] == b"0" else Side.RIGHT
        return EdgeReport(side, _point(match[2], match[3]), match[4] == b"FACE")
    if flashed := Flashed.parse(line):
        return flashed
    # A reset cuts the line that was being sent, so an event may follow a stump.
    words: tuple[Event | Fault, ...] = (*Event, *Fault)
    return next((word for word in words if line.endswith(word.value)), None)


def _point(right_cm: bytes, ahead_cm: bytes) -> Point:
    return float(ahead_cm) / 100, -float(right_cm) / 100


class LineReader:
    """Cuts a stream into lines. Of an endless line it keeps only the end."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[bytes]:
        *lines, partial = (self._partial + data).split(b"\n")
        self._partial = partial[-MAX_LINE_BYTES:]
        return [line[-MAX_LINE_BYTES:].removesuffix(b"\r") for line in lines]
