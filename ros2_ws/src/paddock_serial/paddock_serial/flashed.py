"""The line in which a board says what it was flashed with, and how that differs from robot.yaml."""

import math
import re
import zlib
from dataclasses import asdict, dataclass

from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.board import BoardSettings
from paddock_core.settings.vehicle import Vehicle

VEHICLE_SETTINGS = (
    *("wheelbase_m", "track_m", "wheel_diameter_m", "encoder_counts"),
    *("command_radius_m", "top_speed_mps", "accel_mps2", "brake_mps2"),
)
OLD_FIRMWARE = "the board does not say what it was flashed with, and may ignore its enable switch"
_TICK_S = 0.01
_LINE = re.compile(rb"(CFG:((?:\d+(?:\.\d+)?,){8})([0-9a-f]{8})?)\*([0-9a-f]{8})")


@dataclass(frozen=True, slots=True)
class Flashed:
    """`board` is a checksum of that section. It is empty for a simulated board, with no wires."""

    vehicle: tuple[float, ...]
    board: str

    @classmethod
    def of(cls, vehicle: Vehicle, board: BoardSettings | None = None) -> "Flashed":
        values = tuple(float(f"{getattr(vehicle, name):g}") for name in VEHICLE_SETTINGS)
        return cls(values, _checksum(repr(sorted(asdict(board).items()))) if board else "")

    @classmethod
    def parse(cls, line: bytes) -> "Flashed | None":
        match = _LINE.fullmatch(line)
        if not match or _checksum(match[1].decode()) != match[4].decode():
            return None
        return cls(tuple(map(float, match[2].split(b",")[:-1])), (match[3] or b"").decode())

    @property
    def line(self) -> str:
        """With a checksum, since one garbled digit would otherwise halt the car."""
        text = "CFG:" + "".join(f"{value:g}," for value in self.vehicle) + self.board
        return f"{text}*{_checksum(text)}"

    def complaint(self, settings: Settings) -> str:
        """Empty if the board fits the settings. Its top speed, a mere cap, may be higher."""
        wanted = Flashed.of(settings.vehicle, settings.board)
        differences = [
            f"vehicle.{name} is {ours:g}, but the board has {its:g}"
            for name, ours, its in zip(VEHICLE_SETTINGS, wanted.vehicle, self.vehicle, strict=True)
            if ours > its or (ours < its and name != "top_speed_mps")
        ]
        if self.board not in ("", wanted.board):
            differences.append("the section `board` differs")
        if not differences:
            return ""
        return f"the board was flashed with other settings ({'; '.join(differences)})"


def metres_per_count(vehicle: Vehicle, free_speed_mps: float) -> float:
    """Refuses an encoder whose 16-bit counter could wrap unseen."""
    count_m = math.pi * vehicle.wheel_diameter_m / vehicle.encoder_counts
    if (counts := free_speed_mps * _TICK_S / count_m) >= 2**15:
        raise InputError(
            f"encoder_counts of {vehicle.encoder_counts} gives up to {counts:.0f} counts in a "
            f"tick at this top speed and wheel size; the 16-bit encoders allow {2**15 - 1}"
        )
    return count_m


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"
