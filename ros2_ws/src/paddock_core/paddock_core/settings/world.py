"""Settings of the simulated car's flaws. Zero is ideal, and each "up to" is drawn from the seed."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class WorldSettings:
    command_lag_s: float = setting(
        0.06, "From the firmware to motors and servo, in whole ticks.", "s", (0, 0.15)
    )
    servo_response_s: float = setting(0.16, "The steering servo's time constant.", "s", (0, 2))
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
