"""Tells a cart's new messages from its repeated and late ones, and notices when it restarts."""

import math
from collections import deque
from enum import Enum, auto

from paddock_fleet_protocol.dialect import Traits
from paddock_fleet_protocol.messages import Uplink
from paddock_fleet_server.domain.limits import Limits

_ORDERED = ("position", "status")
_RISING_REGRESSIONS = 3
_BOOTS_REMEMBERED = 8
_STRAGGLING_S = 5.0


class Verdict(Enum):
    CURRENT = auto()
    NEW_SESSION = auto()
    LATE = auto()  # taken, but it says nothing of the cart as it is now
    DUPLICATE = auto()
    REGRESSION = auto()


CURRENT = Verdict.CURRENT  # for the hot path: an enum's members are slow to look up


class Session:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.number = 0
        self._boot: tuple[str, str | None] | None = None
        self._earlier_boots: deque[tuple[str, str | None]] = deque(maxlen=_BOOTS_REMEMBERED)
        self._began_ms = 0
        self._taken_at_s = -math.inf
        self._ended = self._disconnected = False
        self._seqs: dict[str, int] = {}
        self._run = self._run_seq = 0
        # Message ids, each with a hash of its bytes. Whole generations are forgotten at once.
        self._ids: dict[str | None, int] = {}
        self._older_ids: dict[str | None, int] = {}
        self._last_session_ids: dict[str | None, int] = {}
        self._forget_at_s = -math.inf

    @property
    def boot_id(self) -> str | None:
        return self._boot[1] if self._boot else None

    def follows(self, message: Uplink) -> bool:
        """Whether that message is from a boot before this one."""
        boot = message.dialect, message.boot_id
        return boot != self._boot and boot in self._earlier_boots

    def disconnect(self, traits: Traits) -> None:
        """On a will. Without boot ids, the next message starts a session, whatever its number."""
        self._disconnected, self._ended = True, not traits.boot_id

    def judge(self, message: Uplink, fingerprint: int, traits: Traits, now_s: float) -> Verdict:
        if now_s >= self._forget_at_s:
            self._forget(now_s)
        msg_id = message.msg_id
        seen = self._ids.get(msg_id) or self._older_ids.get(msg_id)
        # A cart may use its ids again after a restart, so only the same bytes count across one.
        if fingerprint == seen or fingerprint == self._last_session_ids.get(msg_id):
            return Verdict.DUPLICATE
        stream, seq, boot = message.stream, message.seq or 0, (message.dialect, message.boot_id)
        # Nearly every message is simply the next.
        if (
            seen is None
            and 0 < seq - self._seqs.get(stream, seq) <= self._limits.session_jump
            and boot == self._boot
            and stream in _ORDERED
            and now_s - self._taken_at_s < self._limits.session_silence_s
            and not self._ended
        ):
            self._ids[msg_id], self._seqs[stream] = fingerprint, seq
            self._taken_at_s, self._disconnected, self._run = now_s, False, 0
            return CURRENT
        verdict = self._place(message, traits, now_s)
        if verdict is Verdict.NEW_SESSION:
            self._begin(message)
        elif seen is not None:
            return Verdict.DUPLICATE
        elif verdict is Verdict.REGRESSION:
            return verdict
        self._ids[msg_id] = fingerprint
        if verdict is not Verdict.LATE:
            self._seqs[stream] = seq
            self._taken_at_s, self._disconnected = now_s, False
            if stream in _ORDERED:
                self._run = 0
        return verdict

    def _place(self, message: Uplink, traits: Traits, now_s: float) -> Verdict:
        silence_s = now_s - self._taken_at_s
        if self._ended or silence_s >= self._limits.session_silence_s:
            return Verdict.NEW_SESSION
        seq, ordered = message.seq or 0, message.stream in _ORDERED
        if (message.dialect, message.boot_id) != self._boot:
            if not self._straggles(message, traits):
                return Verdict.NEW_SESSION
            # A boot that connects after this one's will is no straggler, but a twin with its id.
            if self._disconnected and message.stream == "presence":
                return Verdict.NEW_SESSION
            if not ordered:
                return Verdict.LATE
            # A boot that keeps talking while the "new" one is silent was the living one all along.
            alive = self._rises_again(seq) and silence_s >= _STRAGGLING_S
            return Verdict.NEW_SESSION if alive else Verdict.REGRESSION
        last = self._seqs.get(message.stream)
        step = (
            1 if last is None else _step(last, seq, traits.counter_bits, self._limits.session_jump)
        )
        if not ordered:
            return Verdict.LATE if step < 0 and message.stream == "presence" else Verdict.CURRENT
        if step > 0:
            return Verdict.CURRENT
        if -step > self._limits.session_jump or (not traits.boot_id and self._rises_again(seq)):
            return Verdict.NEW_SESSION
        return Verdict.REGRESSION

    def _straggles(self, message: Uplink, traits: Traits) -> bool:
        if not self.follows(message):
            return False
        # With no boot id, only the cart's clock, in whole seconds, tells it from a downgrade.
        return traits.boot_id or (message.ts_ms or 0) + 1000 <= self._began_ms

    def _rises_again(self, seq: int) -> bool:
        self._run = self._run + 1 if seq > self._run_seq else 1
        self._run_seq = seq
        return self._run >= _RISING_REGRESSIONS

    def _begin(self, message: Uplink) -> None:
        boot = message.dialect, message.boot_id
        if self._boot is not None and self._boot != boot:
            self._earlier_boots.append(self._boot)
        self.number += 1
        self._boot, self._began_ms, self._ended = boot, message.ts_ms or 0, False
        self._seqs, self._run = {}, 0
        self._last_session_ids = self._older_ids | self._ids
        self._ids, self._older_ids = {}, {}
        self._forget_at_s = max(
            self._forget_at_s, self._taken_at_s + self._limits.duplicate_window_s
        )

    def _forget(self, now_s: float) -> None:
        expired = now_s >= self._forget_at_s + self._limits.duplicate_window_s
        self._older_ids, self._ids = {} if expired else self._ids, {}
        self._last_session_ids = {}
        self._forget_at_s = now_s + self._limits.duplicate_window_s


def _step(last: int, seq: int, counter_bits: int | None, longest: int) -> int:
    """How far the counter moved. Only a short step crosses the wrap; a long one is a restart."""
    if counter_bits is not None:
        across = int(math.remainder(seq - last, 2**counter_bits))
        if abs(across) <= longest:
            return across
    return seq - last
