"""The firmware's C core as a Python object, in the place of a board layer."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from paddock_core.settings.board import BoardSettings
from paddock_core.settings.vehicle import Vehicle
from paddock_serial.flashed import Flashed, metres_per_count
from paddock_sim._firmware import ffi, lib

if TYPE_CHECKING:
    from paddock_sim._firmware import Core, Inputs, Outputs

TICK_S = 0.01
BYTE_S = 10 / 115_200
BYTES_PER_TICK = int(TICK_S / BYTE_S)
_BOARD = BoardSettings()


@dataclass(frozen=True, slots=True)
class FirmwareConfig:
    """The core's `pd_config`. A simulated vehicle has motors that suit its top speed."""

    wheelbase_m: float
    track_m: float
    metres_per_count: float
    command_radius_m: float
    top_speed_mps: float
    accel_mps2: float
    brake_mps2: float
    free_speed_mps: float
    friction_duty: float = _BOARD.friction_duty
    battery_mv_per_count: float = 3300 * _BOARD.battery_divider / 4095
    settings_line: str = ""

    @classmethod
    def of(cls, vehicle: Vehicle) -> "FirmwareConfig":
        free_speed_mps = 1.4 * vehicle.top_speed_mps
        return cls(
            wheelbase_m=vehicle.wheelbase_m,
            track_m=vehicle.track_m,
            metres_per_count=metres_per_count(vehicle, free_speed_mps),
            command_radius_m=vehicle.command_radius_m,
            top_speed_mps=vehicle.top_speed_mps,
            accel_mps2=vehicle.accel_mps2,
            brake_mps2=vehicle.brake_mps2,
            free_speed_mps=free_speed_mps,
            settings_line=Flashed.of(vehicle).line,
        )


class Firmware:
    """A booted board. Fill `inputs`, call `tick`, and read `outputs`."""

    def __init__(self, config: FirmwareConfig) -> None:
        self.inputs: Inputs = ffi.new("pd_inputs *")
        # The core only points at the text, so this reference is what keeps it alive.
        self._line = ffi.new("char[]", config.settings_line.encode())
        self._config = ffi.new("pd_config *", asdict(config) | {"settings_line": self._line})
        self._core: Core = ffi.new("pd_core *")
        self._sent = ffi.new("uint8_t[]", BYTES_PER_TICK)
        self._sent_view = ffi.buffer(self._sent)
        self.outputs: Outputs = ffi.new("pd_outputs *")
        self.boot()

    def boot(self) -> None:
        lib.pd_boot(self._core, self._config)
        self.outputs.servo_counts = self._core.outputs.servo_counts
        self.brake()

    def brake(self) -> None:
        """Override the outputs until the next tick."""
        self.outputs.pwm = [0, 0]
        self.outputs.brake = True

    def receive(self, byte: int, at_s: float) -> None:
        """The receive interrupt, which brakes without waiting for a tick."""
        if lib.pd_receive(self._core, byte, round(at_s * 1e6) % 2**32):
            self.brake()

    def tick(self) -> None:
        lib.pd_tick(self._core, self.inputs, self.outputs)

    def transmit(self) -> bytes:
        """As many waiting bytes as the UART carries in one tick."""
        sent: bytes = self._sent_view[: lib.pd_transmit(self._core, self._sent, BYTES_PER_TICK)]
        return sent
