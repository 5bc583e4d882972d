import io
from itertools import pairwise

import pytest
from msgspec import structs
from PIL import Image

from demo.workspace import Workspace
from incidents.answers import trail
from incidents.model import Cause, Diagnosis
from tests.support import ads
from tests.support.ads import FCT, FINANCE, LEAD, RAW, STG, chain, table
from tests.support.browser import open_page

INVOICES = {"invoices": {"reads": FCT, "owner": FINANCE, "deadline": "0 4 * * *"}}
TREE = "analytics.stg (failing)\n└ analytics.fct (possibly)"


@pytest.fixture
def start(bot):
    bot.rows.load(RAW, FCT)
    bot.rows.load(STG, null_every=3)
    return lambda **more: bot.start(**{"tables": chain(), "consumers": INVOICES} | more)


def test_the_evidence_shows_a_picture_that_is_uploaded_once(bot, start):
    start()
    bot.click(LEAD)
    start()
    bot.end_run()

    [(id, file)] = bot.slack.files.items()
    assert [reply.pictures for reply in bot.thread if reply.pictures] == [{id: file.alt_text}]
    assert file.alt_text == (
        "Path to consumers: analytics.stg (failing); analytics.fct (possibly); "
        "invoices (possibly, due 2025-03-13 04:00 UTC)."
    )
    assert Image.open(io.BytesIO(file.content)).format == "PNG"
    assert (bot.thread[0].edits, TREE in bot.thread[0].plain) == (1, False)


@pytest.mark.slow
def test_it_is_drawn_again_when_other_consumers_are_reached(bot, start):
    start()
    start(consumers=INVOICES | {"board": {"reads": STG}})
    bot.click(LEAD)

    assert len(bot.slack.files) == 2
    assert ["board" in alt for reply in bot.thread for alt in reply.pictures.values()] == [True]


@pytest.mark.slow
def test_the_path_begins_at_a_cause_that_has_no_failing_check(bot, start):
    start()
    [incident], watches = bot.incidents, bot.context.watches
    cause = Cause("upstream_data", RAW, "It is in the source.", origin=RAW)
    incident = structs.replace(incident, diagnosis=Diagnosis(cause, None))

    way = trail.of(watches, incident, watches.blast_radius(incident.results), bot.clock())

    assert [(row.depth, row.item.node.id, way.mark(row.item)) for row in way.rows[:2]] == [
        (0, RAW, "cause"),
        (1, STG, "failing"),
    ]


def test_there_is_none_without_a_consumer(bot, start):
    start(consumers={})

    assert (bot.slack.files, "Path" in bot.thread[0].plain) == ({}, False)


@pytest.mark.slow
def test_text_stands_in_while_slack_processes_the_file(bot, start):
    bot.slack.hold_files()
    start()
    assert TREE in bot.thread[0].plain

    start()
    bot.slack.mend()
    bot.wait(minutes=1)
    assert list(bot.thread[0].pictures) == list(bot.slack.files)


@pytest.mark.slow
def test_a_file_that_is_never_ready_holds_up_no_reply(bot, start):
    bot.slack.hold_files()
    start()
    bot.click(LEAD)
    assert bot.thread[-1].plain.startswith("Started")

    bot.wait(minutes=1)
    bot.slack.mend()
    bot.end_run()
    assert (TREE in bot.thread[0].plain, len(bot.slack.files)) == (True, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "step", ["files.getUploadURLExternal", "upload_url", "files.completeUploadExternal"]
)
def test_a_failed_upload_leaves_the_text_and_is_not_repeated(bot, start, step):
    bot.slack.fail(step, status=503, after_effect=True)
    start()
    bot.click(LEAD)

    assert (TREE in bot.thread[0].plain, len(bot.slack.files)) == (True, 1)
    assert bot.thread[-1].plain.startswith("Started")


class TestWithoutTheScope:
    @pytest.fixture
    def slack(self):
        with Workspace(**ads.WORKSPACE, scopes={"chat:write", "channels:history"}) as workspace:
            yield workspace

    @pytest.mark.slow
    def test_long_chains_and_wide_fans_are_folded_into_a_small_tree(self, bot, start):
        steps = [STG, *(f"step{n}" for n in range(10))]
        bot.rows.create(*steps[1:])
        bot.rows.load(*steps[1:])
        tables = {STG: table()} | {new: table(reads=[old]) for old, new in pairwise(steps)}
        readers = {f"report{n}": {"reads": steps[-1]} for n in range(50)}
        start(tables=tables, consumers=readers)

        tree = bot.thread[0].plain.partition("Path to consumers\n")[2].partition("\n1. ")[0]
        assert [line.strip().removesuffix(" (possibly)") for line in tree.splitlines()] == [
            "analytics.stg (failing)",
            "└ …9 steps… step9",
            *[f"├ report{n}" for n in range(4)],
            "└ …and 46 consumers",
        ]
        assert not [call for call in bot.slack.calls if call.method.startswith("files.")]


@pytest.mark.slow
def test_the_picture_fits_a_phone(bot, start):
    start()

    with open_page(bot.slack.page_url, width=390) as page:
        page.get_by_role("button", name="2 replies").click()
        picture = page.get_by_alt_text("Path to consumers")
        picture.evaluate("image => image.decode()")
        box = picture.bounding_box()

    assert 300 < box["width"] <= 390 - box["x"]
