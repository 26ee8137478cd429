"""Answers one vehicle's stops and resumes, and notices when a pause does not hold it."""

import math

from paddock_fleet_protocol.definition import CommandName, Result
from paddock_fleet_protocol.vda5050 import wire
from paddock_fleet_protocol.vda5050.outgoing import START_PAUSE, Action
from paddock_fleet_server.domain.records import Now, State
from paddock_fleet_server.vda5050.vehicle_link import VehicleLink

STOP, RESUME = CommandName.EMERGENCY_STOP, CommandName.RESUME
CANCEL_AFTER_S = 5.0
_LOST_AFTER_S = 1.0

Outcome = tuple[Result, str | None]


class Pauses:
    def __init__(self, link: VehicleLink) -> None:
        self._link = link
        self._unconfirmed_from_s: float | None = None
        self._said_paused = False  # since the last stop went out
        self._stop_sent_at_s = -math.inf
        # None until it is seen unpaused: one from the server's last run may be on its way.
        self._resume_may_be_out: bool | None = None

    @property
    def holds_unsaid(self) -> bool:
        """Whether it confirmed the stop with no `paused`, which Isaac's client never sets."""
        confirmed = self._link.cart.stopped and self._stop_state() is State.DONE
        return confirmed and not self._said_paused

    def sent(self, name: str, now: Now) -> None:
        if name == STOP:
            self._said_paused, self._stop_sent_at_s = False, now.s
            if self._unconfirmed_from_s is None:
                self._unconfirmed_from_s = now.s
        elif name == RESUME:
            self._unconfirmed_from_s, self._resume_may_be_out = None, True

    def failed(self, state: wire.State, now: Now) -> bool:
        """Whether the stop was refused or is overdue, so that the order must be cancelled."""
        since_s = self._unconfirmed_from_s
        rests = state.paused and state.moves is False
        if since_s is None or rests or not self._link.cart.stopped:
            return False
        return self._stop_state() is State.REFUSED or now.s - since_s >= CANCEL_AFTER_S

    def follow(self, state: wire.State, automatic: bool, now: Now) -> str | None:
        """The id of a resume that it has just carried out, in time."""
        link, resumed = self._link, None
        self._said_paused |= bool(state.paused)
        if self._resume_may_be_out is None and state.paused is False:
            self._resume_may_be_out = False
        # With no order, and nobody at its controls, nothing can move it.
        inert = automatic and state.idle and state.moves is False
        stop = link.awaiting(STOP)
        if stop and (outcome := self._stop_outcome(state, stop.id, inert, now)):
            link.answer(stop, *outcome, now)
            if outcome[0] is Result.DONE:
                self._unconfirmed_from_s, self._resume_may_be_out = None, False
        if (resume := link.awaiting(RESUME)) and (outcome := _resume_outcome(state, resume.id)):
            link.answer(resume, *outcome, now)
            self._resume_may_be_out = False
            # A resume that has timed out is no leave to start, if it is noticed later.
            if outcome[0] is Result.DONE and resume.state is State.SENT:
                resumed = resume.id
        if link.cart.stopped and self._needs_new_stop(state, inert):
            link.facility.stops.restate(link.cart, now, forgot=False)
        elif stop and self._stop_state() is State.SENT and self._was_lost(state, stop.id, now):
            self.sent(STOP, now)
            link.send(Action(START_PAUSE, stop.id), now)
        return resumed

    def _stop_outcome(
        self, state: wire.State, action_id: str, inert: bool, now: Now
    ) -> Outcome | None:
        """`paused` outranks the action's status: a vehicle fails a pause when it has one."""
        action, failure = state.action(action_id), _failure(state, action_id)
        if self._resume_may_be_out is not False and not (action or failure):
            return None  # this may be the pause that the resume is about to end
        if state.paused or (action and action.action_status == "FINISHED"):
            # It may be braking, and must send a state when it stands.
            return (Result.DONE, None) if state.moves is False else None
        if inert and (failure or (action and self.failed(state, now))):
            return Result.DONE, None
        return (Result.REFUSED, failure) if failure else None

    def _was_lost(self, state: wire.State, action_id: str, now: Now) -> bool:
        """Sooner than the rules would repeat it, since this state shows that it is needed."""
        unheard = state.action(action_id) is None and not state.paused
        return unheard and now.s - self._stop_sent_at_s >= _LOST_AFTER_S

    def _needs_new_stop(self, state: wire.State, inert: bool) -> bool:
        match self._stop_state():
            case State.DONE:
                return bool(state.moves) or (state.paused is False and self._said_paused)
            case State.REFUSED:
                return inert or (bool(state.paused) and state.moves is False)
            case State.TIMEOUT | None:  # a resume takes its place, even one that comes to nothing
                return bool(state.moves) or state.paused is False
        return False

    def _stop_state(self) -> State | None:
        stop = self._link.cart.commands.get(STOP)
        return None if stop is None else stop.record.state


def _resume_outcome(state: wire.State, action_id: str) -> Outcome | None:
    """A state that was on its way says nothing of a resume, so the action must have ended."""
    action, failure = state.action(action_id), _failure(state, action_id)
    if action and action.action_status == "FINISHED":
        return None if state.paused else (Result.DONE, None)
    if failure:
        return (Result.DONE, None) if state.paused is False else (Result.REFUSED, failure)
    return None


def _failure(state: wire.State, action_id: str) -> str | None:
    action, objection = state.action(action_id), state.objection("action", action_id)
    if action and action.action_status == "FAILED":
        return objection or action.result_description or "it failed"
    return objection
