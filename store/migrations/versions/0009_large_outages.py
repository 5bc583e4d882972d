"""Tell what an outage hides without reading every check's result."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

# SQLite compares times as text, so they take the form in which SQLAlchemy writes them.
_MEASURED_AT = {
    "sqlite": "strftime('%Y-%m-%d %H:%M:%f000', json_extract(result, '$.measured_at'))",
    "postgresql": "CAST(CAST(result AS json) ->> 'measured_at' AS timestamptz) AT TIME ZONE 'UTC'",
}
_TROUBLE = {
    "sqlite": "json_extract(result, '$.verdict.trouble')",
    "postgresql": "CAST(result AS json) -> 'verdict' ->> 'trouble'",
}


def upgrade() -> None:
    dialect, is_error = op.get_bind().dialect.name, sa.text("trouble IS NOT NULL")
    op.add_column("latest_results", sa.Column("measured_at", sa.DateTime))
    op.add_column("latest_results", sa.Column("trouble", sa.Text))
    op.get_bind().exec_driver_sql(
        f"UPDATE latest_results SET measured_at = {_MEASURED_AT[dialect]}"
    )
    op.execute(
        f"UPDATE latest_results SET trouble = coalesce({_TROUBLE[dialect]}, '') "
        "WHERE status = 'error'"
    )
    op.create_index(
        "errors_by_trouble",
        "latest_results",
        ["trouble", "subject", "measured_at", "check_id"],
        sqlite_where=is_error,
        postgresql_where=is_error,
    )
