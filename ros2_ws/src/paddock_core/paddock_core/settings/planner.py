"""Settings of the planner."""

from dataclasses import dataclass

from paddock_core.settings.declare import setting


@dataclass(frozen=True, slots=True)
class PlannerSettings:
    clearance_m: float = setting(0.04, "Margin between the body and obstacles.", "m", (0.01, 0.2))
