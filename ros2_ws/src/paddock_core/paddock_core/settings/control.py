"""Settings of the motion controller."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class TrackerSettings:
    plugin: str = setting("pure_pursuit", "The tracker, from the entry points paddock.trackers.")
    rate_hz: float = setting(20.0, "How often a command goes out.", "Hz", (10, 100))
    lookahead_m: float = setting(0.22, "Pure pursuit's lookahead on a straight.", "m", (0.05, 20))
    lock_lookahead_m: float = setting(0.18, "The lookahead at full lock.", "m", (0.05, 20))
    creep_mps: float = setting(0.09, "Speed on arrival at a cusp or the goal.", "m/s", (0.01, 2))
    goal_tolerance_m: float = setting(0.01, "How far short a path may end.", "m", (0.001, 1))
    brake_share: float = setting(0.8, "Planned share of the vehicle's braking.", "", (0.1, 1))
    steer_error: float = setting(
        0.35, "Crawl while the steering is this far from its aim.", "of lock", (0.05, 2)
    )
    crawl_mps: float = setting(0.01, "Speed while the steering catches up.", "m/s", (0.005, 1))
    swing_error_m: float = setting(
        0.004, "Slow down so that a swing of the steering strays this little.", "m", (0.0005, 1)
    )
    command_delay_s: float = setting(0.07, "From a command to its first effect.", "s", (0, 1))
    servo_response_s: float = setting(0.16, "The steering servo's time constant.", "s", (0.01, 2))
    learns_lag: bool = setting(True, "Learn on the move whether the steering is slower than that.")
    drive_response_s: float = setting(0.08, "The speed loop's time constant.", "s", (0.01, 2))
    off_path_m: float = setting(0.08, "Give up this far from the path.", "m", (0.01, 10))
    stalled_after_s: float = setting(1.5, "Give up after no progress for this long.", "s", (1, 60))
    pose_jump_m: float = setting(0.03, "Doubt a pose that jumps this far.", "m", (0.005, 10))
    pose_timeout_s: float = setting(0.4, "A pose older than this is unknown.", "s", (0.1, 5))
    teleop_timeout_s: float = setting(0.5, "Teleop expires after this long.", "s", (0.05, 2))
    limit_timeout_s: float = setting(1.0, "Halt once a speed limit is this old.", "s", (0.2, 10))
    move_radius: float = setting(1.1, "Radius of the turns of ExecuteMoves.", "of least", (1, 10))


@dataclass(frozen=True, slots=True, kw_only=True)
class ObstacleStopSettings:
    enabled: bool = setting(True, "Slow down and stop for what the front sensor sees.")
    scan: bool = setting(False, "The front sensor is a laser scanner on the nose, on /scan.")
    other_speed_mps: float = setting(0.0, "With a scan, the speed of others.", "m/s", (0, 9))
    need_sensors: bool = setting(True, "Allow no motion while the front sensor is silent.")
    gap_m: float = setting(0.10, "Stop this far short of an obstacle.", "m", (0.02, 10))
    delay_s: float = setting(0.2, "Delay of sensor, filter and link together.", "s", (0, 2))
    stale_after_s: float = setting(0.4, "A range older than this is unknown.", "s", (0.1, 5))
    give_up_s: float = setting(0.6, "End a motion that is held for this long.", "s", (0.1, 600))
    all_round: bool = setting(
        False, "The scanner sits in the middle of the body and sees all round; guard both gears."
    )
    open_space: bool = setting(
        False, "A ray with no echo is always free, as in a hall beyond the scanner's reach."
    )
