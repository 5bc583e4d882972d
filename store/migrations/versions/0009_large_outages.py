"""Tell what an outage hides without reading every check's result."""

import json
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ROWS_AT_ONCE = 2000


def upgrade() -> None:
    op.add_column("latest_results", sa.Column("measured_at", sa.DateTime))
    op.add_column("latest_results", sa.Column("trouble", sa.Text))
    _fill()
    is_error = sa.text("trouble IS NOT NULL")
    op.create_index(
        "errors_by_trouble",
        "latest_results",
        ["trouble", "subject", "measured_at", "check_id"],
        sqlite_where=is_error,
        postgresql_where=is_error,
    )


def _fill() -> None:
    """Not in SQL: Postgres refuses JSON that holds a NUL, and SQLite rounds to milliseconds."""
    texts = (sa.column(name, sa.Text) for name in ("check_id", "result", "trouble"))
    table = sa.table("latest_results", *texts, sa.column("measured_at", sa.DateTime))
    id, db, last = table.c.check_id, op.get_bind(), ""
    page = sa.select(id, table.c.result).order_by(id).limit(_ROWS_AT_ONCE)
    change = sa.update(table).where(id == sa.bindparam("id"))
    while rows := db.execute(page.where(id > last)).all():
        db.execute(change, [{"id": row.check_id} | _columns(row.result) for row in rows])
        last = rows[-1].check_id


def _columns(stored: str) -> dict[str, object]:
    result = json.loads(stored)
    verdict, at = result["verdict"], datetime.fromisoformat(result["measured_at"])
    trouble = verdict.get("trouble") or ""
    return {
        "measured_at": at.astimezone(UTC).replace(tzinfo=None),
        "trouble": trouble if verdict["status"] == "error" else None,
    }
