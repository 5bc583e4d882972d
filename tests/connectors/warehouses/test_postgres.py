import pytest

from checks.places import Place
from checks.scanning.survey import Survey
from connectors.warehouses.catalog import require
from core.errors import OutsideError
from core.names import TableName
from tests.support.gate import Gate
from tests.support.machine import free_port


def test_not_even_a_superuser_can_write(postgres_warehouse, connect, refusal):
    postgres_warehouse.run("CREATE SEQUENCE s; CREATE VIEW v AS SELECT nextval('s')")
    client = connect(postgres_warehouse.settings)
    for sql in ("CREATE TABLE t (x int)", "SELECT * FROM v"):
        assert refusal(client, sql).code == "ReadOnlySqlTransaction 25006"


def test_the_session_is_in_utc_whatever_the_servers_zone(postgres_warehouse, connect):
    assert connect(postgres_warehouse.settings).execute("SHOW TimeZone").rows == [("UTC",)]


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("SELECT pg_sleep(60)", "timeout"),
        ("SELECT * FROM absent", "missing"),
        ("SET ROLE pg_monitor; SELECT * FROM pg_authid", "denied"),
        ("SELECT 'ada@example.com'::int", "refused"),
        ("SELECT pg_terminate_backend(pg_backend_pid())", "unreachable"),
    ],
)
def test_an_error_keeps_its_kind_and_loses_its_text(postgres_server, connect, refusal, sql, fault):
    timeout = "100ms" if fault == "timeout" else "1m"
    settings = {"type": "postgres", "url": f"{postgres_server}/postgres"}
    error = refusal(connect(settings, statement_timeout=timeout), sql)
    assert error.fault == fault
    assert "ada@" not in str(error)


def test_a_server_that_falls_silent_is_given_up_and_then_tried_afresh(
    postgres_warehouse, connect, refusal
):
    with Gate(postgres_warehouse.url) as gate:
        client = connect({"type": "postgres", "url": gate.url}, statement_timeout="300ms")
        gate.rule = lambda passage: b"SELECT 1" in passage.request and gate.hang(passage)
        error = refusal(client, "SELECT 1")

        assert (error.fault, error.code) == ("unreachable", "no answer")
        assert client.execute("SELECT 2").rows == [(2,)]


def test_a_failed_login_says_what_to_check_and_keeps_the_password(
    postgres_server, connect, refusal
):
    server = postgres_server.rpartition("@")[2]
    for url, fault in {
        f"postgresql://nobody:hunter2@{server}/postgres": "denied",
        f"postgresql://postgres:hunter2@{server}/absent": "denied",
        f"postgresql://postgres:hunter2@127.0.0.1:{free_port()}/postgres": "unreachable",
        f"postgresql+psycopg://postgres:hunter2@{server}/postgres": "unreachable",
    }.items():
        error = refusal(connect({"type": "postgres", "url": url}))
        assert error.fault == fault
        assert "hunter2" not in str(error)


def test_a_connection_that_was_ended_between_two_statements_is_replaced(
    postgres_warehouse, connect
):
    client = connect(postgres_warehouse.settings)
    with client.in_use():
        [[backend]] = client.execute("SELECT pg_backend_pid()").rows
        postgres_warehouse.run(f"SELECT pg_terminate_backend({backend}, 5000)")

        assert client.execute("SELECT 1").rows == [(1,)]


@pytest.mark.parametrize("typed", ["orders", "public.orders"])
def test_a_table_in_another_case_is_found_though_an_exact_namesake_is_elsewhere(
    postgres_warehouse, connect, typed
):
    postgres_warehouse.run(
        'CREATE SCHEMA old; CREATE TABLE old.orders (x int); CREATE TABLE public."OrDers" (x int)'
    )
    found = require(connect(postgres_warehouse.settings), TableName.parse(typed))
    assert (found.schema, found.name) == ("public", "OrDers")


def test_an_outage_that_is_met_for_table_after_table_keeps_none_of_their_frames(connect):
    away = connect({"type": "postgres", "url": f"postgresql://127.0.0.1:{free_port()}/db"})
    place = Place("orders", away, TableName.parse("orders"))
    survey, depths = Survey([place]), set()
    for _ in range(3):
        with pytest.raises(OutsideError) as raised:
            survey.find(place)
        depths.add(len(raised.traceback))
    assert len(depths) == 1
