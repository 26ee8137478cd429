"""The demonstration's VDA 5050 vehicle, with the switches and the habits that tests need."""

import math
from dataclasses import dataclass

from paddock_fleet_protocol.vda5050.wire import AUTOMATIC_MODES
from paddock_sim.route.vda5050_vehicle import ForeignVehicle


@dataclass(frozen=True, slots=True, kw_only=True)
class Habits:
    """Where vehicles differ. Some of version 2.0 read `instantActions`, the key of version 1.1."""

    version: str = "2.1.0"
    actions_key: str = "actions"
    refuses_pause: bool = False


class OperatedVehicle(ForeignVehicle):
    """With no `visualization_s` it sends states alone."""

    version = property(lambda self: self.habits.version)
    actions_key = property(lambda self: self.habits.actions_key)

    def __init__(self, topic, pose, speed_mps=2.5, visualization_s=1.0, habits=None, map_id="site"):
        super().__init__(topic, pose, speed_mps)
        self.habits = habits or Habits()
        self.visualization_s, self.map_id = visualization_s or math.inf, map_id
        self.mode, self.e_stop, self.field_violation, self.errors = "AUTOMATIC", "NONE", False, []

    @property
    def has_order(self):
        return bool(self._ahead)

    def switch(self, mode, now_ms):
        """Turn its key. Table 1: entering or leaving MANUAL clears the order, and no other does."""
        if "MANUAL" in (mode, self.mode) and mode != self.mode:
            self._ahead.clear()
        self.mode = mode
        self._set_speed(0.0)
        return self.state(now_ms)

    def _may_drive(self):
        guarded = self.e_stop != "NONE" or self.field_violation
        return super()._may_drive() and not guarded and self.mode in AUTOMATIC_MODES

    def _act(self, action):
        kind = action["actionType"]
        if kind == "startPause" and (self.habits.refuses_pause or self.mode == "MANUAL"):
            refusal = {"actionStatus": "FAILED", "resultDescription": "overridden by a switch"}
            self.actions.append({"actionId": action["actionId"], "actionType": kind} | refusal)
        else:
            super()._act(action)

    def _state_fields(self):
        fields = super()._state_fields()
        return fields | {
            "errors": [*self.errors, *fields["errors"]],
            "operatingMode": self.mode,
            "safetyState": {"eStop": self.e_stop, "fieldViolation": self.field_violation},
        }
