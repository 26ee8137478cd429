"""Settings of a robot on a shared floor. The floor layer's rules and key come from `FLOTTE_*`."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True, kw_only=True)
class FloorSettings:
    page_host: str = setting("127.0.0.1", "The technician's page; 0.0.0.0 opens it to the network.")
    page_port: int = setting(8045, "That page's port; 0 takes any free one.", "", (0, 65535))
    state_dir: str = setting("~/.local/state/paddock", "The folder that keeps the boot counter.")


@dataclass(frozen=True, slots=True, kw_only=True)
class TourSettings:
    stops: str = setting("", "Stops to visit in turn, with commas between; * is all.")
    dwell_s: float = setting(5.0, "How long it stands at each stop.", "s", (0, 86_400))
    tolerance_m: float = setting(0.1, "This near, it stands on a stop.", "m", (0.02, 2))
    margin_m: float = setting(
        0.18, "Least planned room round the body; it prefers three times that.", "m", (0.05, 2)
    )
    sight_m: float = setting(4.0, "Plan round what the scan shows within this.", "m", (1, 30))
    patience_s: float = setting(
        60.0, "Fall back from a place after being blocked this long.", "s", (5, 3600)
    )
    charge_below_pct: float = setting(20.0, "Go and charge below this; 0 is never.", "%", (0, 99))
    charged_pct: float = setting(90.0, "Leave the charger at this.", "%", (1, 100))
    charge_timeout_s: float = setting(
        600.0, "Give up on a charger that adds nothing for this long.", "s", (5, 86_400)
    )
