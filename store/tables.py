"""The schema. What must never happen twice is forbidden here, by a key or a unique index."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


class Moment(TypeDecorator[datetime]):
    """Stored as UTC without a zone, which both databases keep and compare alike."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


Serial = BigInteger().with_variant(Integer, "sqlite")
metadata = MetaData()


def _one(name: str, *columns: str, where: str) -> Index:
    # The migration gives Postgres the same condition. Naming it here would load that dialect at
    # every start, and indexes are only ever created by migrations.
    return Index(name, *columns, unique=True, sqlite_where=text(where))


jobs = Table(
    "jobs",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", Text, unique=True),
    Column("queue", Text, nullable=False),
    Column("lane", Text),
    Column("body", Text, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("claims", Integer, nullable=False, default=0),
    Column("failures", Integer, nullable=False, default=0),
    Column("strikes", Integer, nullable=False, server_default="0"),
    Column("leased_until", Moment),
    Column("reserved_for", Text),
    Column("finished_at", Moment),
    Index("jobs_by_queue", "finished_at", "queue", "due_at"),
    Index("jobs_by_lane", "lane", "finished_at"),
)

ledger = Table(
    "ledger",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("at", Moment, nullable=False),
    Column("incident_id", Integer, index=True),
    Column("body", Text, nullable=False),
    Column("hash", Text, nullable=False),
)

ledger_head = Table(
    "ledger_head",
    metadata,
    Column("seq", BigInteger, nullable=False),
    Column("hash", Text, nullable=False),
)

latest_results = Table(
    "latest_results",
    metadata,
    Column("check_id", Text, primary_key=True),
    Column("subject", Text, nullable=False, index=True),
    Column("status", Text, nullable=False, index=True),
    Column("result", Text, nullable=False),
    Column("measured_at", Moment),
    Column("trouble", Text),
    Index(
        "errors_by_trouble",
        *("trouble", "subject", "measured_at", "check_id"),
        sqlite_where=text("trouble IS NOT NULL"),
    ),
)

seen_tables = Table(
    "seen_tables",
    metadata,
    Column("place", Text, primary_key=True),
    Column("column_names", Text, nullable=False),
)

memories = Table(
    "memories",
    metadata,
    Column("check_id", Text, primary_key=True),
    Column("subject", Text, nullable=False, index=True),
    Column("memory", Text, nullable=False),
)

acceptances = Table(
    "acceptances",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("check_id", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("acceptance", Text, nullable=False),
)

wanted_sweeps = Table(
    "wanted_sweeps",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("subject", Text, nullable=False),
    Column("asked_at", Moment, nullable=False),
)

query_time = Table(
    "query_time",
    metadata,
    Column("warehouse", Text, primary_key=True),
    Column("day", Text, primary_key=True),
    Column("seconds", Float, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("key", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("kept_at", Moment, nullable=False),
)

reported_jobs = Table(
    "reported_jobs",
    metadata,
    Column("job", Text, primary_key=True),
    Column("report", Text, nullable=False),
    Column("changed_at", Moment, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("subject", Text, nullable=False, index=True),
    Column("note", Text, nullable=False),
    Column("removed_at", Moment),
)

incidents = Table(
    "incidents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("state", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("domain", Text, nullable=False),
    Column("diagnosis", Text),
    Column("opened_at", Moment, nullable=False),
    Column("closed_at", Moment, index=True),
    Column("outage", Integer, index=True),
    Column("attention", Text),
    Column("wish", Text),
    Column("topic", Text, index=True),
    Column("matter", Text),
    _one("one_open_chore_per_matter", "topic", "matter", where="closed_at IS NULL"),
)

failures = Table(
    "failures",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("incident_id", ForeignKey("incidents.id"), nullable=False, index=True),
    Column("check_id", Text, nullable=False),
    Column("failure", Text, nullable=False),
    Column("closed_at", Moment),
    Column("subject", Text, index=True),
    _one("one_open_incident_per_check", "check_id", where="closed_at IS NULL"),
)

requests = Table(
    "requests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("incident_id", ForeignKey("incidents.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("plan", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("asked_by", Text),
    Index("one_request_per_turn", "incident_id", "number", unique=True),
)

decisions = Table(
    "decisions",
    metadata,
    Column("request_id", ForeignKey("requests.id"), primary_key=True),
    Column("decision", Text, nullable=False),
)

step_approvals = Table(
    "step_approvals",
    metadata,
    Column("request_id", ForeignKey("requests.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("approver", Text, nullable=False),
)

model_versions = Table(
    "model_versions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("node", Text, nullable=False, index=True),
    Column("aspect", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("seen_at", Moment, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("request_id", ForeignKey("requests.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("run", Text),
    Column("sent", Text),
)

countersignatures = Table(
    "countersignatures",
    metadata,
    Column("request_id", ForeignKey("requests.id"), primary_key=True),
    Column("role", Text, primary_key=True),
    Column("approver", Text, primary_key=True),
)

halts = Table(
    "halts",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("halt", Text, nullable=False),
)

mutes = Table(
    "mutes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("ends_at", Moment, nullable=False),
    Column("mute", Text, nullable=False),
)

standings = Table(
    "standings",
    metadata,
    Column("domain", Text, primary_key=True),
    Column("cause", Text, primary_key=True),
    Column("standing", Text, nullable=False),
)

troubles = Table(
    "troubles",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("domain", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("subjects", Text, nullable=False),
    Column("opened_at", Moment, nullable=False),
    Column("closed_at", Moment),
    _one("one_notice_per_trouble", "domain", "cause", where="closed_at IS NULL"),
)

alerts = Table(
    "alerts",
    metadata,
    Column("incident_id", Integer, primary_key=True, autoincrement=False),
    Column("dedup_key", Text, nullable=False),
    Column("domain", Text, nullable=False),
    Column("call", BigInteger, nullable=False),
    Column("sent", Text),
    Column("is_refused", Boolean, nullable=False),
)

messages = Table(
    "messages",
    metadata,
    Column("key", Text, primary_key=True),
    Column("marker", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("attempted_at", Moment, nullable=False),
    Column("ts", Text, index=True),
    Column("fingerprint", Text),
)
