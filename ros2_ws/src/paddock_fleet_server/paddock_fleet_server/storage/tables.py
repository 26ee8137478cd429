"""The tables as they are today. A change here needs a migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

metadata = MetaData()
# SQLite numbers rows by itself only for a key of exactly the type INTEGER.
_ROW_ID = BigInteger().with_variant(Integer, "sqlite")
_DROPPED = text("reason IS NOT NULL")
_IF_DROPPED: dict[str, Any] = {"sqlite_where": _DROPPED, "postgresql_where": _DROPPED}
# SQLite uses a partial index only for a query that spells its condition out.
IS_STOP = text("name = 'emergency_stop'")
_IF_STOP: dict[str, Any] = {"sqlite_where": IS_STOP, "postgresql_where": IS_STOP}


def _sizes(name: str) -> Table:
    facility = Column("facility", Text, primary_key=True)
    return Table(name, metadata, facility, Column("bytes", BigInteger, nullable=False))


def _records(name: str, *parts: Column[Any] | Index) -> Table:
    key = (Column(each, Text, primary_key=True) for each in ("facility", "id"))
    return Table(name, metadata, *key, *parts)


def _lifetime() -> list[Column[Any]]:
    return [
        Column("until_ms", BigInteger, nullable=False),
        Column("created_by", Text, nullable=False),
        Column("created_ms", BigInteger, nullable=False),
        Column("ended_ms", BigInteger),
        Column("ended_by", Text),
    ]


facilities = Table(
    "facilities",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text),
    Column("batch", BigInteger, nullable=False),
    Column("command_seq", BigInteger, nullable=False),
    Column("map_version", Integer),
    Column("trusted_ms", BigInteger),
    Column("memory", JSON, nullable=False, server_default="{}"),
    Column("time_zone", Text),
)

carts = Table(
    "carts",
    metadata,
    Column("facility", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("dialect", Text),
    Column("stopped", Boolean, nullable=False),
    Column("wanted", JSON, nullable=False),
    Column("retired", Boolean, nullable=False, server_default=false()),
    Column("stop_state", Text, nullable=False, server_default="none"),
    Column("last_report", JSON),
    Column("memory", JSON, nullable=False, server_default="{}"),
)

commands = Table(
    "commands",
    metadata,
    Column("facility", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("cart", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("args", JSON, nullable=False),
    Column("seq", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("issued_by", Text, nullable=False),
    Column("issued_ms", BigInteger, nullable=False),
    Column("updated_ms", BigInteger, nullable=False),
    Index("commands_by_cart", "facility", "cart", "id"),
    Index("commands_by_state", "facility", "state"),
    Index("stops_by_time", "facility", "issued_ms", **_IF_STOP),
)

alarms = Table(
    "alarms",
    metadata,
    Column("facility", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("cart", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("opened_ms", BigInteger, nullable=False),
    Column("closed_ms", BigInteger),
    Column("acknowledged_ms", BigInteger),
    Column("acknowledged_by", Text),
    Column("times", Integer, nullable=False, server_default="1"),
    Index("alarms_by_closing", "facility", "closed_ms"),
    Index("alarms_by_opening", "facility", "opened_ms"),
)

rounds = _records(
    "rounds",
    Column("cart", Text, nullable=False),
    Column("courses", JSON, nullable=False),
    Column("start_ms", BigInteger, nullable=False),
    Column("interval_s", Double, nullable=False),
    Column("group_id", Text, nullable=False),
    Column("group_start_ms", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("issued_by", Text, nullable=False),
    Column("issued_ms", BigInteger, nullable=False),
    Column("hole_s", Double, nullable=False),
    Column("started_ms", BigInteger),
    Column("ended_ms", BigInteger),
    Column("distance_m", Double, nullable=False),
    Column("charge_pct", Double),
    Index("rounds_by_cart", "facility", "cart", "id"),
    Index("rounds_by_start", "facility", "started_ms", "start_ms"),
    Index("rounds_by_end", "facility", "ended_ms"),
)

zones = _records(
    "zones",
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("polygon", JSON, nullable=False),
    Column("limit_kmh", Double),
    *_lifetime(),
)

messages = _records(
    "messages",
    Column("cart", Text),
    Column("text", Text, nullable=False),
    Column("severity", Text, nullable=False),
    *_lifetime(),
)

holes = _records(
    "holes",
    Column("cart", Text, nullable=False),
    Column("round_id", Text),
    Column("course", Text, nullable=False),
    Column("hole", Integer, nullable=False),
    Column("entered_ms", BigInteger, nullable=False),
    Column("left_ms", BigInteger, nullable=False),
    Index("holes_by_time", "facility", "left_ms"),
)

usage = _records(
    "usage",
    Column("cart", Text, nullable=False),
    Column("from_ms", BigInteger, nullable=False),
    Column("distance_m", Double, nullable=False),
    Column("used_pct", Double, nullable=False),
    Column("charged_pct", Double, nullable=False),
    Index("usage_by_time", "facility", "from_ms"),
)

audit = _records(
    "audit",
    Column("at_ms", BigInteger, nullable=False),
    Column("actor", Text, nullable=False),
    Column("address", Text),
    Column("action", Text, nullable=False),
    Column("target", Text),
    Column("detail", JSON, nullable=False),
    Column("status", Integer, nullable=False),
    Column("times", Integer, nullable=False),
    Index("audit_by_time", "facility", "at_ms", "id"),
)

traffic = Table(
    "traffic",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("facility", Text),
    Column("cart", Text),
    Column("direction", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    Column("retained", Boolean, nullable=False),
    Column("server_ms", BigInteger, nullable=False),
    Column("cart_ms", BigInteger),
    Column("reason", Text),
    Column("detail", Text),
    Index("traffic_by_cart", "facility", "cart", "id"),
    Index("traffic_by_facility", "facility", "id"),
    Index("traffic_dropped", "facility", "id", **_IF_DROPPED),
    Index("traffic_by_reason", "facility", "reason", "id", **_IF_DROPPED),
)

# Where in `traffic` a time is; see `spans.py`.
traffic_spans = Table(
    "traffic_spans",
    metadata,
    Column("span", BigInteger, primary_key=True),
    Column("writer", Text, primary_key=True),
    Column("first_id", BigInteger, nullable=False),
    Column("last_id", BigInteger, nullable=False),
)

# The topics and payloads that `traffic` holds of each facility, and of none.
STRAYS = ""
traffic_sizes = _sizes("traffic_sizes")

positions = Table(
    "positions",
    metadata,
    Column("id", _ROW_ID, primary_key=True),
    Column("facility", Text, nullable=False),
    Column("cart", Text, nullable=False),
    Column("cart_ms", BigInteger, nullable=False),
    Column("server_ms", BigInteger, nullable=False),
    Column("lat", Double, nullable=False),
    Column("lon", Double, nullable=False),
    Column("heading_deg", Double),
    Column("speed_mps", Double),
    Column("course", Text),
    Column("hole", Integer),
    Index("positions_by_cart", "facility", "cart", "cart_ms", "id"),
    Index("positions_by_facility", "facility", "id"),
)

# What each facility has in `positions`, where every row counts the same.
POSITION_BYTES = 100
track_sizes = _sizes("track_sizes")

maps = Table(
    "maps",
    metadata,
    Column("facility", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_ms", BigInteger, nullable=False),
    Column("published_ms", BigInteger),
)

credentials = Table(
    "credentials",
    metadata,
    Column("facility", Text, primary_key=True),
    Column("cart", Text, primary_key=True),
    Column("broker_hash", Text, nullable=False),
    Column("token_digest", Text, nullable=False),
)

screens = Table(
    "screens",
    metadata,
    Column("facility", Text, primary_key=True),
    Column("cart", Text, primary_key=True),
    Column("token_digest", Text, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
    Column("roles", JSON, nullable=False),
)

# A program's token has roles of its own; a login's has none, and stands for the user `name`.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("roles", JSON(none_as_null=True)),
    Column("expires_ms", BigInteger),
)
