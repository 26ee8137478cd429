"""Keeps a fleet's day: rounds, zones, messages, what the report is made of, and the audit."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _table(name: str, required: dict[str, Any], optional: dict[str, Any]) -> None:
    op.create_table(
        name,
        sa.Column("facility", sa.Text(), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        *(sa.Column(column, kind, nullable=False) for column, kind in required.items()),
        *(sa.Column(column, kind) for column, kind in optional.items()),
    )


def upgrade() -> None:
    text, ms, real, whole, json = sa.Text, sa.BigInteger, sa.Double, sa.Integer, sa.JSON
    op.add_column("facilities", sa.Column("time_zone", sa.Text()))
    _table(
        "rounds",
        {"cart": text, "courses": json, "start_ms": ms, "interval_s": real, "group_id": text}
        | {"state": text, "issued_by": text, "issued_ms": ms, "hole_s": real, "distance_m": real}
        | {"group_start_ms": ms},
        {"reason": text, "started_ms": ms, "ended_ms": ms, "charge_pct": real},
    )
    made = {"until_ms": ms, "created_by": text, "created_ms": ms}
    ended = {"ended_ms": ms, "ended_by": text}
    _table(
        "zones", {"kind": text, "name": text, "polygon": json} | made, {"limit_kmh": real} | ended
    )
    _table("messages", {"text": text, "severity": text} | made, {"cart": text} | ended)
    _table(
        "holes",
        {"cart": text, "course": text, "hole": whole, "entered_ms": ms, "left_ms": ms},
        {"round_id": text},
    )
    _table(
        "usage",
        {"cart": text, "from_ms": ms, "distance_m": real, "used_pct": real, "charged_pct": real},
        {},
    )
    _table(
        "audit",
        {"at_ms": ms, "actor": text, "action": text, "detail": json}
        | {"status": whole, "times": whole},
        {"address": text, "target": text},
    )
    op.create_index("rounds_by_cart", "rounds", ["facility", "cart", "id"])
    op.create_index("rounds_by_start", "rounds", ["facility", "started_ms", "start_ms"])
    op.create_index("rounds_by_end", "rounds", ["facility", "ended_ms"])
    op.create_index("holes_by_time", "holes", ["facility", "left_ms"])
    op.create_index("usage_by_time", "usage", ["facility", "from_ms"])
    op.create_index("audit_by_time", "audit", ["facility", "at_ms", "id"])
    op.create_index("alarms_by_opening", "alarms", ["facility", "opened_ms"])
    stops = sa.text("name = 'emergency_stop'")
    op.create_index(
        "stops_by_time",
        "commands",
        ["facility", "issued_ms"],
        sqlite_where=stops,
        postgresql_where=stops,
    )
