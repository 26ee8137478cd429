"""What is sent to a vehicle, and under which key it reads instant actions."""

from dataclasses import dataclass
from typing import Any

from paddock_fleet_protocol.definition import Body
from paddock_fleet_protocol.vda5050 import wire

START_PAUSE, STOP_PAUSE = "startPause", "stopPause"
CANCEL_ORDER, STATE_REQUEST = "cancelOrder", "stateRequest"
_OTHER_KEY_AFTER_S, _LAST_RESORT_S = 1.0, 10.0
_MOST_CANCELLATIONS = 10  # of one order
_OTHER = {wire.ACTIONS_KEY: wire.OLD_ACTIONS_KEY, wire.OLD_ACTIONS_KEY: wire.ACTIONS_KEY}
_KEYS = {ending: key for key, ending in wire.ID_ENDINGS.items()}


class Outgoing(Body, frozen=True):
    """A message for a vehicle. Its adapter fills in the last three as it sends it."""

    topic: str
    fields: dict[str, Any]
    prefix: str = ""
    header_id: int = 0
    version: str = wire.FIRST_VERSION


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


@dataclass(slots=True)
class _Try:
    action: Action
    key: str
    since_s: float
    other_tried: bool = False


class ActionsKey:
    """Finds the key under which one vehicle reads instant actions. A message never has both.

    An unanswered stop is tried under the other key, and so is any action until one is answered.
    But `actions` ends the MQTT thread of Isaac's client, which connects as version 2.0 and names
    no version in its states. Such a `strict` vehicle gets the other key only as a last resort.
    """

    def __init__(self, known_key: str | None = None, strict: bool = False) -> None:
        self.key, self.known = known_key or wire.ACTIONS_KEY, known_key is not None
        self.strict, self._heard_state = strict, False
        self._unanswered: dict[str, _Try] = {}  # the latest of each kind

    def guess(self, message: wire.Message) -> None:
        if isinstance(message, wire.State):
            self._heard_state, self.strict = True, message.version == ""
            old = self.strict
        elif self._heard_state:
            return
        else:
            old = (message.version or "2.0").startswith("2.0")
        if not self.known:
            self.key = wire.OLD_ACTIONS_KEY if old else wire.ACTIONS_KEY

    def write(self, action: Action, now_s: float) -> Outgoing:
        before = self._unanswered.get(_slot(action))
        if not before or before.other_tried or (before.action, before.key) != (action, self.key):
            self._unanswered[_slot(action)] = _Try(action, self.key, now_s)
        return action.under(self.key)

    def unsent(self, action: Action) -> None:
        """What never left must not leave later under the other key."""
        self._unanswered.pop(_slot(action), None)

    def due(self, now_s: float) -> list[Outgoing]:
        messages, wait_s = [], _LAST_RESORT_S if self.strict else _OTHER_KEY_AFTER_S
        for each in self._unanswered.values():
            in_doubt = not self.known or (each.action.kind == START_PAUSE and not self.strict)
            if in_doubt and not each.other_tried and now_s - each.since_s >= wait_s:
                each.other_tried, other = True, _OTHER[each.key]
                messages.append(each.action.under(other, wire.ID_ENDINGS[other]))
        return messages

    def hear(self, state: wire.State) -> None:
        self.guess(state)
        for slot, each in list(self._unanswered.items()):
            if entry := state.action(each.action.id):
                self.key = _KEYS.get(entry.action_id.removeprefix(each.action.id), each.key)
                self.known = True
            if entry or state.objection("action", each.action.id):
                del self._unanswered[slot]


def _slot(action: Action) -> str:
    """A resume that is tried again after a later stop would lift it, so they share one."""
    return START_PAUSE if action.kind == STOP_PAUSE else action.kind
