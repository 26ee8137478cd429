"""The values of the audit and of messages that the database keeps."""

from dataclasses import dataclass
from typing import Any

from paddock_fleet_protocol.definition import Severity


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditRecord:
    """A `status` of 500 or more says that the change may not have taken effect."""

    facility: str
    id: str
    at_ms: int
    actor: str
    address: str | None
    action: str
    target: str | None
    detail: dict[str, Any]
    status: int
    times: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class MessageRecord:
    """It shows until `until_ms`, or until somebody withdraws it at `ended_ms`."""

    facility: str
    id: str
    cart: str | None  # None for all screens
    text: str
    severity: Severity
    until_ms: int
    created_by: str
    created_ms: int
    ended_ms: int | None = None
    ended_by: str | None = None
