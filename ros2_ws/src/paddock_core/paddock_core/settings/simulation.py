"""Settings of a simulated run, its true car and floor, and the faults that it can stage."""

# ruff: noqa: RUF009 (it cannot see that an AutoNumber is immutable)

from dataclasses import dataclass

from paddock_core.settings.declare import AutoNumber, auto_number, choice, setting

_WHEN = "seconds after the car first moves; -1 is never."
_TIMES = (-1, 3600)
USUAL_LAG_S, USUAL_SERVO_RESPONSE_S = 0.06, 0.16
RATED_V = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class SimSettings:
    task: str = setting("task1", "The mission whose world is simulated.")
    arena: str = setting("", "Its arena file, or for Task 2 its course file.")
    seed: int = setting(1, "Draws the symbols, the room and the car's errors.", "", (0, 2**31 - 1))
    world: str = choice("default rough", "`rough` draws each truth that is `auto`, by the seed.")
    frame_rate_hz: float = setting(10.0, "Frames that reach the detector.", "Hz", (4, 30))
    frame_delay_s: float = setting(0.08, "Time to read a frame, in `fast`.", "s", (0, 0.4))
    tour_delay_s: float = setting(0.2, "Time to plan a tour, in `fast`.", "s", (0, 60))
    leg_delay_s: float = setting(0.02, "Time to plan a leg again, in `fast`.", "s", (0, 60))
    geometric: bool = setting(False, "Report the cards in view, with no pixels and no detector.")
    miss_rate: float = setting(0.1, "Cards that geometric perception misses.", "", (0, 1))
    misread_rate: float = setting(0.01, "Cards that it reads wrongly.", "", (0, 1))
    gui: bool = setting(False, "With Gazebo, open its window.")


@dataclass(frozen=True, slots=True, kw_only=True)
class FaultSettings:
    reboot_at_s: float = setting(-1.0, f"The board reboots, {_WHEN}", "s", _TIMES)
    cut_uart_at_s: float = setting(-1.0, f"The UART goes dead, {_WHEN}", "s", _TIMES)
    freeze_camera_at_s: float = setting(-1.0, f"The camera freezes, {_WHEN}", "s", _TIMES)
    lose_fix_at_s: float = setting(-1.0, f"The satellite fix is lost, {_WHEN}", "s", _TIMES)
    push_at_s: float = setting(-1.0, f"The car is pushed, {_WHEN}", "s", _TIMES)
    push_m: float = setting(0.1, "How far to its left; odometry does not notice.", "m", (-1, 1))
    push_deg: float = setting(0.0, "How far anticlockwise; the gyro notices.", "°", (-45, 45))
    covered_arrow: int = setting(0, "The Task 2 arrow that is covered; 0 is none.", "", (0, 2))
    lost_bytes: float = setting(0.0, "Share of the board's bytes that is lost.", "", (0, 1))
    garbled_bytes: float = setting(0.0, "Share of them that is garbled.", "", (0, 1))
    wrong_face: int = setting(
        -1, "The obstacle whose symbol is not on the face given; -1 is none.", "", (-1, 9999)
    )
    drop_tablet_at_s: float = setting(
        -1.0, "The tablet drops out for 3 s, seconds after START; -1 is never.", "s", _TIMES
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class WorldSettings:
    """Zero is ideal, and each "up to" is drawn from the seed."""

    command_lag_s: AutoNumber = auto_number(
        f"From the firmware to motors and servo, in whole ticks; auto is {USUAL_LAG_S}.",
        "s",
        (0, 0.15),
    )
    servo_response_s: AutoNumber = auto_number(
        f"The steering servo's time constant; auto is {USUAL_SERVO_RESPONSE_S}.", "s", (0, 2)
    )
    motor_response_s: float = setting(0.1, "The drive's time constant.", "s", (0, 0.5))
    motor_gain_error: float = setting(
        0.05, "The motors are stronger or weaker by up to this share.", "", (0, 0.2)
    )
    yaw_gain_error: float = setting(
        0.03, "The turn for a steering angle is off by up to this share.", "", (0, 0.3)
    )
    wheel_size_error: float = setting(
        0.01, "The wheels' size is off by up to this share.", "", (0, 0.2)
    )
    gyro_bias_deg_s: float = setting(1.0, "The gyro's bias is up to this.", "°/s", (0, 10))
    gyro_drift_deg_s: float = setting(
        0.02, "On the move, the bias shifts by up to this.", "°/s", (0, 2)
    )
    gyro_noise_deg_s: float = setting(0.05, "Deviation of one gyro sample.", "°/s", (0, 0.5))
    start_error_m: float = setting(0.01, "The start is off by up to this.", "m", (0, 1))
    start_error_deg: float = setting(1.0, "The start heading is off by up to this.", "°", (0, 45))
    ultrasonic_noise_m: float = setting(0.003, "Deviation of one echo.", "m", (0, 0.2))
    ultrasonic_spikes: float = setting(0.01, "Share of echoes with a random range.", "", (0, 1))
    echo_limit_deg: float = setting(
        30.0, "A face further off square gives no echo; at 0 every face echoes.", "°", (0, 90)
    )
    ir_noise_counts: float = setting(8.0, "Deviation of one side IR sample.", "counts", (0, 200))
    battery_v: float = setting(12.0, "The battery at rest; 0 reads as unknown.", "V", (0, 36))
    carpark_bullseyes: bool = setting(True, "Task 2's carpark has its three bullseyes.")


@dataclass(frozen=True, slots=True, kw_only=True)
class TruthSettings:
    """The simulated car and floor as they really are. Only the simulator reads this section.

    A number is exact, whatever the car believes. `auto` is what the car believes, with the small
    flaws of the section `world` on top.
    """

    gyro_scale: AutoNumber = auto_number("The gyro's reading over the true turn.", "", (0.9, 1.1))
    wheel_scale: AutoNumber = auto_number(
        "The wheels' diameter over vehicle.wheel_diameter_m.", "", (0.8, 1.2)
    )
    steer_trim_deg: AutoNumber = auto_number(
        "The front wheels point this far left with the servo centred.", "°", (-10, 10)
    )
    backlash_deg: AutoNumber = auto_number("The front wheels' whole free play.", "°", (0, 10))
    left_radius_m: AutoNumber = auto_number("Turning radius at full left lock.", "m", (0.1, 30))
    right_radius_m: AutoNumber = auto_number("The same, at full right lock.", "m", (0.1, 30))
    steer_time_s: AutoNumber = auto_number("The servo from centre to lock.", "s", (0.01, 10))
    slip_deg: AutoNumber = auto_number(
        "The rear axle's slip angle at 1 m/s² sideways.", "°", (0, 10)
    )
    free_speed_mps: AutoNumber = auto_number(
        f"An unloaded wheel at full duty and {RATED_V} V; auto suits the top speed.",
        "m/s",
        (0.1, 50),
    )
    friction_duty: AutoNumber = auto_number(
        "The duty that just starts the car rolling.", "", (0, 0.5)
    )
    battery_v: AutoNumber = auto_number(
        f"The battery at rest. It scales the motors, which are rated at {RATED_V} V.", "V", (6, 18)
    )
    camera_pitch_deg: AutoNumber = auto_number("How far the camera looks up.", "°", (-20, 20))
    camera_yaw_deg: AutoNumber = auto_number("How far it looks to the left.", "°", (-15, 15))
    camera_roll_deg: AutoNumber = auto_number("How far its left side is raised.", "°", (-15, 15))
    camera_left_m: AutoNumber = auto_number("How far it sits left of the middle.", "m", (-2, 2))
    exposure_s: AutoNumber = auto_number("The car's motion blurs for this long.", "s", (0, 0.1))
    readout_s: AutoNumber = auto_number(
        "The rolling shutter, from the sensor's first row to its last.", "s", (0, 0.1)
    )
    start_x_m: AutoNumber = auto_number("The car starts this far east of its place.", "m", (-1, 1))
    start_y_m: AutoNumber = auto_number("And this far north.", "m", (-1, 1))
    start_deg: AutoNumber = auto_number("And turned this far anticlockwise.", "°", (-45, 45))
    block_offset_m: AutoNumber = auto_number(
        "Each block stands this far from its place, in a drawn direction.", "m", (0, 0.1)
    )
    block_turn_deg: AutoNumber = auto_number(
        "Each block is turned by this, to a drawn side.", "°", (0, 30)
    )
