"""Settings that are flashed into the motor board. The defaults are the course's wiring."""

from dataclasses import dataclass

from paddock_core.errors import InputError
from paddock_core.settings.declare import one_of, setting

NONE = "none"
_SOCKETS = ("A", "B", "C", "D")
_SERVO_PINS = ("PB14", "PB15", "PC6", "PC7", "PC8", "PC9")
# Each of these stands the sensor's 5 V.
_ULTRASONIC_PINS = (*_SERVO_PINS, "PC10", "PC11", "PC12")
_ANALOG_PINS = (*(f"PA{pin}" for pin in range(2, 8)), *(f"PC{pin}" for pin in range(6)))
_PLUGS = ("left_motor", "right_motor")
PINS = ("servo_pin", "trigger_pin", "echo_pin", "left_ir_pin", "right_ir_pin", "battery_pin")


def _place(default: str, places: tuple[str, ...], help: str) -> str:
    return one_of((default, *(place for place in places if place != default)), help)


def _sign(default: int, part: str) -> int:
    return one_of((default, -default), f"Change it if the {part} works backwards.")


def _pulse(default: int, where: str) -> int:
    return setting(default, f"The servo's pulse {where}, in steps of 10.06 µs.", "", (50, 250))


@dataclass(frozen=True, slots=True, kw_only=True)
class BoardSettings:
    left_motor: str = _place("A", _SOCKETS, "The left motor's socket.")
    right_motor: str = _place("B", _SOCKETS, "The right motor's socket.")
    servo_pin: str = _place("PB15", _SERVO_PINS, "The servo's signal.")
    trigger_pin: str = _place("PC10", _ULTRASONIC_PINS, "The ultrasonic sensor's trigger.")
    echo_pin: str = _place("PC12", _ULTRASONIC_PINS, "The ultrasonic sensor's echo.")
    left_ir_pin: str = _place("PA2", _ANALOG_PINS, "The left IR sensor's output.")
    right_ir_pin: str = _place("PA3", _ANALOG_PINS, "The right IR sensor's output.")
    battery_pin: str = _place("PB0", (*_ANALOG_PINS, NONE), "The battery's divider.")
    battery_divider: float = setting(11.0, "Battery volts over that pin's volts.", "", (1, 30))
    enable_level: str = one_of(("high", "low", NONE), "PD3 while the enable switch is on.")
    left_motor_sign: int = _sign(1, "left motor")
    right_motor_sign: int = _sign(1, "right motor")
    left_encoder_sign: int = _sign(1, "left encoder")
    right_encoder_sign: int = _sign(-1, "right encoder")
    gyro_sign: int = _sign(1, "gyro")
    servo_left: int = _pulse(101, "at full left lock")
    servo_centre: int = _pulse(143, "for straight ahead")
    servo_right: int = _pulse(206, "at full right lock")
    free_speed_mps: float = setting(1.05, "An unloaded wheel at full duty.", "m/s", (0.1, 50))
    friction_duty: float = setting(0.12, "The duty that just starts the car rolling.", "", (0, 0.5))

    def check(self) -> None:
        """Refuses what no board can be wired or flashed to do."""
        users: dict[str, str] = {}
        for name in (*_PLUGS, *PINS):
            place = getattr(self, name)
            if (first := users.setdefault(place, name)) != name:
                raise InputError(f"board.{first} and board.{name} are both {place}; move one")
        if {self.left_motor, self.right_motor} == {"A", "C"}:
            raise InputError(
                "board.left_motor and board.right_motor are on sockets A and C, which need the "
                "same timer, TIM4; use A and B, or C and D"
            )
        if (self.servo_left - self.servo_centre) * (self.servo_right - self.servo_centre) >= 0:
            raise InputError(
                "board.servo_centre must lie between board.servo_left and board.servo_right"
            )
