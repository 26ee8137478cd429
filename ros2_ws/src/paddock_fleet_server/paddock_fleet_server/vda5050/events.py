"""The events that one vehicle's states imply, each once for as long as its cause lasts."""

from paddock_fleet_protocol.definition import LONGEST_NAME, Event, Severity
from paddock_fleet_protocol.vda5050 import wire

_MOST_ERRORS = 20  # of one state


class Events:
    def __init__(self) -> None:
        self._active: dict[str, set[str]] = {}

    def new(self, state: wire.State, other_map: str | None, probing: bool) -> list[Event]:
        """While its spelling is being probed, a complaint about a message is to be expected."""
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
        fresh = []
        for cause, events in causes.items():
            fresh += [each for each in events if each.code not in self._active.get(cause, ())]
            self._active[cause] = {each.code for each in events}
        return [each for each in fresh if not (probing and _about_a_message(each))]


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
