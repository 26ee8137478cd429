"""Keeps how far each cart's stop has come, what it last said, and how often an alarm came back."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# A stop is confirmed if the cart's last answer to one was `done`, and no resume went out after it.
_CONFIRMED = """
UPDATE carts SET stop_state = 'confirmed'
WHERE stopped AND 'emergency_stop done' = (
    SELECT name || ' ' || state FROM commands
    WHERE commands.facility = carts.facility AND commands.cart = carts.id AND (
        (name = 'emergency_stop' AND state IN ('done', 'refused')) OR (name = 'resume' AND seq > 0)
    )
    ORDER BY seq DESC LIMIT 1
)
"""


def upgrade() -> None:
    op.add_column("facilities", sa.Column("trusted_ms", sa.BigInteger()))
    op.execute("UPDATE facilities SET trusted_ms = (SELECT max(span) * 5000 FROM traffic_spans)")
    for table in ("facilities", "carts"):
        op.add_column(table, sa.Column("memory", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column(
        "carts", sa.Column("stop_state", sa.Text(), nullable=False, server_default="none")
    )
    op.add_column("carts", sa.Column("last_report", sa.JSON()))
    op.add_column("alarms", sa.Column("times", sa.Integer(), nullable=False, server_default="1"))
    op.execute(_CONFIRMED)
