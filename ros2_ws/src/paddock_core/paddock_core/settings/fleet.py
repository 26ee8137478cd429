"""Settings of the fleet bridge, the route mission and the simulated site."""

from dataclasses import dataclass

from paddock_core.settings.declare import choice, setting


@dataclass(frozen=True, slots=True, kw_only=True)
class FleetSettings:
    broker: str = setting("", "mqtt://HOST:PORT or mqtts://HOST:PORT; empty is no fleet.")
    facility: str = setting("", "The facility's id.")
    cart: str = setting("", "This vehicle's id.")
    dialect: str = setting("v2.1", "v2.1, v1, or another installed dialect with a cart's side.")
    credentials: str = setting("", "A file with the server's reply to this cart's registration.")
    server: str = setting("", "http(s)://HOST:PORT of its maps; empty is as the credentials say.")
    ca_file: str = setting("", "The certificates to trust; empty is the system's.")
    map: str = setting("", "A map to carry from boot, which a v1 cart needs.")
    comms_loss_stop_s: float = setting(
        10.0, "On a course, stop after this long without the server; 0 is off.", "s", (0, 3600)
    )
    position_period_s: float = setting(1.0, "How often a position goes out.", "s", (0.2, 2))
    standstill_mps: float = setting(0.05, "Up to this speed the vehicle stands.", "m/s", (0.01, 1))
    boundary_s: float = setting(5.0, "How long a crossed hole boundary counts.", "s", (0.5, 60))
    battery_empty_v: float = setting(10.5, "The voltage reported as 0%.", "V", (0, 1000))
    battery_full_v: float = setting(12.6, "The voltage reported as 100%.", "V", (1, 1000))


@dataclass(frozen=True, slots=True, kw_only=True)
class RouteSettings:
    mission: str = choice(
        "auto route tour", "Follow courses, or tour stops; auto tours if tour.stops names any."
    )
    corridor_m: float = setting(0.25, "Plan no further than this from the course.", "m", (0.05, 20))
    fix_timeout_s: float = setting(1.0, "An older fix or heading is unknown.", "s", (0.2, 10))
    fix_delay_s: float = setting(0.0, "How long after a fix its driver stamps it.", "s", (0, 0.5))
    fix_response_s: float = setting(1.0, "Time constant of following the fix.", "s", (0.1, 60))
    fix_jump_m: float = setting(0.5, "Doubt a fix this far from the odometry.", "m", (0.05, 50))
    fix_deviation_m: float = setting(0.3, "A fix with more deviation is no fix.", "m", (0.01, 50))
    heading: str = choice(
        "enu compass", "/heading runs anticlockwise from east, or clockwise from north."
    )
    heading_error_deg: float = setting(
        4.0, "Stop if heading and travel differ by more, beyond the fix's noise.", "°", (1, 45)
    )
    heading_jump_deg: float = setting(20.0, "Doubt a heading this far from it.", "°", (1, 180))
    silent_after_s: float = setting(
        1.0, "Halt once the fleet bridge or the controller is this long silent.", "s", (0.5, 10)
    )
    retries: int = setting(3, "Failed motions in one place before it gives up.", "", (0, 100))
    headway_s: float = setting(
        1.5,
        "Slow early, to keep this far behind a cart that the server names; 0 is off.",
        "s",
        (0, 10),
    )
    map_pose: bool = setting(False, "The place comes from /map_pose, not from /fix and /heading.")
    map_from_tf: bool = setting(
        False, "Follow another node's map to odom on /tf, such as AMCL's, and publish none."
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteSettings:
    world: str = choice(
        "auto course floor", "Simulate outdoors, or a floor; auto suits the vehicle's scanner."
    )
    map: str = setting("", "The map of the simulated site.")
    course: str = setting("", "The course on which the vehicle starts; empty is the first.")
    station_m: float = setting(0.0, "How far along it the vehicle starts.", "m", (0, 1_000_000))
    fix_rate_hz: float = setting(5.0, "How often the receiver reports.", "Hz", (1, 20))
    fix_delay_s: float = setting(0.05, "How long after a fix it is stamped.", "s", (0, 0.5))
    heading: str = choice("enu compass", "What the receiver sends; nmea_navsat_driver is compass.")
    fix_noise_m: float = setting(0.03, "Deviation of a fix, in each axis.", "m", (0, 10))
    scan_noise_m: float = setting(0.02, "Deviation of a laser range.", "m", (0, 1))
    scan_dropout: float = setting(0.01, "The share of laser rays that fail.", "", (0, 1))
    heading_noise_deg: float = setting(0.5, "Deviation of a heading.", "°", (0, 45))
    battery_pct: float = setting(100.0, "A `service` robot's charge at the start.", "%", (0, 100))
    battery_min: float = setting(240.0, "How long its full battery lasts.", "min", (1, 100_000))
    charge_min: float = setting(60.0, "How long a charger takes to fill it.", "min", (0.1, 10_000))
