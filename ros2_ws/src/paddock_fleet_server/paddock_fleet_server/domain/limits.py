"""The figures in the rules that a site may change with `--set`."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from paddock_core.errors import InputError
from paddock_core.settings.change import checked_value
from paddock_core.settings.declare import Declaration, setting


@dataclass(frozen=True, slots=True)
class Limits:
    messages_per_s: int = setting(100, "More from one cart are dropped", "1/s", (1, 100_000))
    carts_per_facility: int = setting(10_000, "The most carts that are known", "", (1, 100_000))
    duplicate_window_s: float = setting(
        30.0, "A message id is remembered for one to two of these", "s", (1, 600)
    )
    session_jump: int = setting(1000, "A longer jump back in `seq` is a restart", "", (1, 30_000))
    session_silence_s: float = setting(60.0, "A silence that ends a session", "s", (1, 3600))

    batch_rows: int = setting(200, "So many rows are written at once", "", (1, 2000))
    batch_wait_s: float = setting(1.0, "A smaller batch waits this long", "s", (0.01, 60))
    backlog_rows: int = setting(100_000, "The most rows that await the database", "", (1, 10**7))
    backlog_mb: float = setting(64.0, "The most text that awaits the database", "MB", (0.1, 10_000))
    traffic_days: float = setting(7.0, "How long raw traffic is kept", "days", (0.001, 3650))
    traffic_mb: float = setting(
        2000.0, "The most traffic of one facility, in topics and payloads", "MB", (0.01, 10**7)
    )

    offline_after_s: float = setting(15.0, "A silence that means offline", "s", (0.5, 3600))
    position_fresh_s: float = setting(10.0, "Headway skips older positions", "s", (0.5, 600))
    speed_fresh_s: float = setting(3.0, "An older speed counts as moving", "s", (0.1, 600))
    standstill_mps: float = setting(0.05, "A higher speed is moving", "m/s", (0, 1))
    brake_s: float = setting(
        5.0, "A stopped cart that still moves after this is an alarm", "s", (0.5, 120)
    )

    retry_every_s: float = setting(6.0, "An unanswered command is sent again", "s", (0.1, 600))
    command_timeout_s: float = setting(24.0, "An unanswered command ends", "s", (0.1, 3600))
    settings_pass_s: float = setting(300.0, "Settings and stops are sent again", "s", (1, 86_400))

    headway_period_s: float = setting(1.0, "Between two headway messages", "s", (0.1, 60))
    on_path_m: float = setting(4.0, "A cart this near a course is on it", "m", (0.1, 50))

    low_battery_pct: float = setting(20.0, "Battery alarm, until 5 above it", "%", (0, 95))
    short_headway_m: float = setting(5.0, "Gap alarm, until 2 m above it", "m", (0, 1000))
    skew_s: float = setting(30.0, "Clock alarm, until within two thirds of it", "s", (1, 10**6))

    stuck_s: float = setting(120.0, "A cart that cannot go on for so long is stuck", "s", (5, 7200))
    long_pause_s: float = setting(900.0, "A longer pause is an alarm", "s", (5, 86_400))
    pace_hole_s: float = setting(840.0, "A round's time for each hole", "s", (1, 7200))
    behind_pace_s: float = setting(600.0, "Pace alarm, until within half of it", "s", (1, 86_400))
    use_pct_per_km: float = setting(3.0, "The charge that a cart is taken to use", "%/km", (0, 100))
    queue_spacing_m: float = setting(4.5, "The room of each cart at home", "m", (0.5, 50))
    round_lapse_s: float = setting(
        21_600.0, "A round that has not left this long after its start fails", "s", (60, 604_800)
    )

    kept_kb_per_s: int = setting(
        500, "Beyond it, one cart's messages are kept in part", "kB/s", (1, 10**6)
    )
    batch_rest_s: float = setting(0.5, "After a full batch, rows gather this long", "s", (0, 60))
    track_days: float = setting(3650.0, "How long tracks are kept", "days", (0.001, 36_500))
    track_mb: float = setting(
        20_000.0, "The most track of one facility, at 100 bytes a position", "MB", (0.01, 10**7)
    )
    command_rows: int = setting(1_000_000, "The most commands of one facility", "", (100, 10**9))
    alarm_rows: int = setting(1_000_000, "The most alarms of one facility", "", (100, 10**9))
    audit_rows: int = setting(
        1_000_000, "The most entries in one facility's audit", "", (100, 10**9)
    )
    report_rows: int = setting(
        2_000_000, "The most rounds, holes, zones or the like of one facility", "", (100, 10**9)
    )
    notify_again_s: float = setting(
        300.0, "An unacknowledged critical alarm is sent again", "s", (1, 86_400)
    )


DECLARATIONS: dict[str, Declaration] = {
    entry.name: entry.metadata[Declaration] for entry in fields(Limits)
}


def limits_from(changes: Iterable[str]) -> Limits:
    """The defaults, with each `KEY=VALUE` applied."""
    values: dict[str, Any] = {}
    for change in changes:
        name, equals, value = (part.strip() for part in change.partition("="))
        if not equals or name not in DECLARATIONS:
            known = ", ".join(DECLARATIONS)
            raise InputError(f"--set {change}: expected KEY=VALUE with one of these keys: {known}")
        values[name] = checked_value(name, value, DECLARATIONS[name])
    return Limits(**values)
