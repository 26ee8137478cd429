"""What is sent to a vehicle, and which spelling of its instant actions it reads."""

from dataclasses import dataclass
from typing import Any

from paddock_fleet_protocol.definition import Body
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.prefixes import Prefix

START_PAUSE, STOP_PAUSE = "startPause", "stopPause"
CANCEL_ORDER, STATE_REQUEST = "cancelOrder", "stateRequest"
OTHER_KEY_AFTER_S = 1.0
_MOST_CANCELLATIONS = 10  # of one order
_OTHER = {wire.ACTIONS_KEY: wire.OLD_ACTIONS_KEY, wire.OLD_ACTIONS_KEY: wire.ACTIONS_KEY}
_KEYS = {ending: key for key, ending in wire.ID_ENDINGS.items()}


class Outgoing(Body, frozen=True):
    """A message without its header. `prefix` overrides the vehicle's own."""

    topic: str
    fields: dict[str, Any]
    prefix: Prefix | None = None


@dataclass(frozen=True, slots=True)
class Action:
    kind: str
    id: str

    def under(self, key: str, id_ending: str = "") -> Outgoing:
        # libVDA5050++ takes each of these with one blocking type only.
        blocking = "NONE" if self.kind == STATE_REQUEST else "HARD"
        action = {"actionId": self.id + id_ending, "actionType": self.kind}
        return Outgoing("instantActions", {key: [action | {"blockingType": blocking}]})


def cancellation(state: wire.State) -> Action | None:
    """The next attempt to cancel the state's order; None while one runs, or after many."""
    attempts = state.cancellations
    if len(attempts) >= _MOST_CANCELLATIONS or not all(each.ended for each in attempts):
        return None
    return Action(CANCEL_ORDER, f"{state.cancellation_id}{len(attempts)}")


class Spelling:
    """Finds the key under which one vehicle reads instant actions. A message never has both.

    An unanswered stop is tried under the other key, and so is any action until one is answered.
    """

    def __init__(self, known_key: str | None = None) -> None:
        self.key, self.known = known_key or wire.ACTIONS_KEY, known_key is not None
        self._heard_state = self._strict = False
        # The latest of each kind, and when to try the other key. None once that is done.
        self._unanswered: dict[str, tuple[Action, float | None]] = {}

    def guess(self, message: wire.Message) -> None:
        """`actions` ends the MQTT thread of Isaac's client, so none is sent to what may be one.

        That client connects as version 2.0, and names no version in its states.
        """
        if isinstance(message, wire.State):
            self._heard_state, self._strict = True, message.version == ""
            isaac = self._strict
        elif self._heard_state:
            return
        else:
            isaac = (message.version or "2.0").startswith("2.0")
        if not self.known:
            self.key = wire.OLD_ACTIONS_KEY if isaac else wire.ACTIONS_KEY

    def write(self, action: Action, now_s: float) -> Outgoing:
        # A resume that is tried again after a later stop would lift it.
        kind = START_PAUSE if action.kind == STOP_PAUSE else action.kind
        tries_other = not self.known or (action.kind == START_PAUSE and not self._strict)
        before, due_s = self._unanswered.get(kind, (None, None))
        if before != action or due_s is None:
            due_s = now_s + OTHER_KEY_AFTER_S if tries_other else None
        self._unanswered[kind] = action, due_s
        return action.under(self.key)

    def due(self, now_s: float) -> list[Outgoing]:
        messages, other = [], _OTHER[self.key]
        for kind, (action, due_s) in self._unanswered.items():
            if due_s is not None and now_s >= due_s:
                self._unanswered[kind] = action, None
                messages.append(action.under(other, wire.ID_ENDINGS[other]))
        return messages

    def hear(self, state: wire.State) -> None:
        self.guess(state)
        for kind, (action, _) in list(self._unanswered.items()):
            if entry := state.action(action.id):
                self.key = _KEYS.get(entry.action_id.removeprefix(action.id), self.key)
                self.known = True
            if entry or state.objection("action", action.id):
                del self._unanswered[kind]
