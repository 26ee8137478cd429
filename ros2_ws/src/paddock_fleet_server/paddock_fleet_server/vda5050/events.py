"""The events that one vehicle's states imply, each once for as long as its cause lasts."""

from paddock_fleet_protocol.definition import LONGEST_NAME, Event, Severity
from paddock_fleet_protocol.vda5050 import wire

_MOST_ERRORS = 20  # of one state
_SPEED_MARGIN = 1.25


class Events:
    def __init__(self) -> None:
        self._active: dict[str, set[str]] = {}
        self._was_fast = False

    def new(
        self, state: wire.State, other_map: str | None, limit_mps: float | None, probing: bool
    ) -> list[Event]:
        """While its key for actions is probed, a complaint about a message is to be expected."""
        safety, causes = state.safety_state, {}
        if state.errors is not None:
            causes["errors"] = _errors(state.errors)
        if safety.e_stop is not None:
            text = f"its own emergency stop is active ({state.e_stop})"
            causes["eStop"] = [Event("E_STOP", Severity.CRITICAL, text)] if state.e_stop else []
        if safety.field_violation is not None:
            event = Event("FIELD_VIOLATION", text="something is in its protective field")
            causes["field"] = [event] if safety.field_violation else []
        causes["map"] = [Event("OTHER_MAP", text=other_map)] if other_map else []
        causes["speed"] = self._speeding(state.speed_mps or 0.0, limit_mps)
        fresh = []
        for cause, events in causes.items():
            fresh += [each for each in events if each.code not in self._active.get(cause, ())]
            self._active[cause] = {each.code for each in events}
        return [each for each in fresh if not (probing and _about_a_message(each))]

    def _speeding(self, speed_mps: float, limit_mps: float | None) -> list[Event]:
        """Isaac's client ignores `maxSpeed`. One state is not enough: it may still be braking."""
        was_fast = self._was_fast
        self._was_fast = limit_mps is not None and speed_mps > _SPEED_MARGIN * limit_mps
        if limit_mps is None or not (was_fast and self._was_fast):
            return []
        text = f"it drives at {3.6 * speed_mps:.1f} km/h in a zone of {3.6 * limit_mps:.1f} km/h"
        return [Event("TOO_FAST", text=text)]


def _errors(errors: tuple[wire.Error, ...]) -> list[Event]:
    """Those about an action or an order have been the answer to a command."""
    fatal = [each for each in errors if each.error_level == "FATAL"]
    warnings = [
        each
        for each in errors
        if each.error_level != "FATAL" and not (each.refers_to("action") or each.refers_to("order"))
    ]
    return [
        Event(
            error.error_type[:LONGEST_NAME] or "ERROR",
            Severity.CRITICAL if error.error_level == "FATAL" else Severity.WARNING,
            error.error_description,
        )
        for error in [*fatal, *warnings][:_MOST_ERRORS]
    ]


def _about_a_message(event: Event) -> bool:
    return event.severity is Severity.WARNING and "validation" in event.code.lower()
