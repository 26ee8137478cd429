"""Writes who did what into the audit of each facility that it concerns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from paddock_fleet_server.domain.access import EVERYWHERE
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.people.records import AuditRecord
from paddock_fleet_server.domain.records import CommandRecord, Now

LOGIN, FAILED_LOGIN, LOGOUT, COMMAND = "login", "login.failed", "logout", "command"
# What was typed for a name may be a password.
UNKNOWN = "(unknown)"
FOLDED_MS = 600_000
_KEPT_OF_WORD = 128


@dataclass(frozen=True, slots=True, kw_only=True)
class Act:
    actor: str
    address: str | None
    action: str
    target: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)
    status: int = 200
    id: str | None = None  # of a stop, under which the stop log would enter it again


class Audit:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._failed: dict[tuple[str, str], AuditRecord] = {}

    def enter(self, act: Act, facilities: Iterable[str], now: Now) -> None:
        """An account's failed logins make one entry in ten minutes, however many they are."""
        name = act.id or self._outbox.new_id(now)
        for facility in facilities:
            detail = act.detail
            if roles := detail.get("roles"):
                detail = detail | {
                    "roles": {p: roles[p] for p in (facility, EVERYWHERE) if p in roles}
                }
            entry = AuditRecord(
                facility=facility, id=name, at_ms=now.wall_ms, actor=act.actor,
                address=_word(act.address), action=act.action, target=_word(act.target),
                detail=detail, status=act.status,
            )  # fmt: skip
            if act.action == FAILED_LOGIN:
                last = self._failed.get((facility, act.actor))
                if last is not None and 0 <= now.wall_ms - last.at_ms < FOLDED_MS:
                    entry = replace(last, times=last.times + 1)
                self._failed[facility, act.actor] = entry
            self._outbox.backlog.keep(entry)


def entry_of_stop(stop: CommandRecord) -> AuditRecord:
    """For one of which only the stop log knows."""
    return AuditRecord(
        facility=stop.facility, id=stop.id, at_ms=stop.issued_ms, actor=stop.issued_by,
        address=None, action=COMMAND, target=stop.cart, status=200,
        detail={"name": stop.name, "args": {}, "id": stop.id, "state": stop.state},
    )  # fmt: skip


def _word(text: str | None) -> str | None:
    """PostgreSQL would refuse the whole batch for one NUL."""
    return text and "".join(c if c.isprintable() else "?" for c in text[:_KEPT_OF_WORD])
