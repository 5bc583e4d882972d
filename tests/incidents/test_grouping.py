import pytest

from checks.results import Aspect, CheckId
from incidents import loop
from incidents.roots import find_roots
from tests.support.ads import (
    DEPUTY,
    FCT,
    FRESH,
    NOT_NULL,
    OTHER_CHANNEL,
    RAW,
    STG,
    chain,
    choices,
    domain,
    table,
)
from tests.support.views import home


def test_three_chained_failing_tables_give_one_incident_at_the_top(bot):
    bot.rows.load(RAW, STG, FCT, null_every=3)
    bot.start(tables=dict(reversed(chain().items())))

    [incident] = bot.incidents
    assert (incident.subject, set(incident.subjects)) == (RAW, {RAW, STG, FCT})
    assert "analytics.raw" in bot.card.plain.splitlines()[0]
    assert "Also failing analytics.stg and analytics.fct." in bot.card.plain


def test_a_failing_table_has_its_upstream_checked_before_anyone_is_told(bot):
    bot.rows.load(RAW, STG, FCT)
    tables = chain()
    tables[RAW]["every"] = tables[STG]["every"] = "1d"
    bot.start(tables=tables)
    bot.rows.load(RAW, STG, FCT, null_every=3)

    bot.wait(minutes=15)

    assert "analytics.raw" in bot.card.plain.splitlines()[0]
    assert bot.card.edits == 0


def test_a_cause_that_shows_after_its_symptom_takes_over_the_same_card(bot):
    bot.rows.load(RAW, STG, hours_ago=(4, 3))
    slow = {"freshness": {"max_age": "210m"}}
    bot.start(tables={RAW: table(slow, job=None), STG: table(reads=[RAW])})
    assert bot.incidents[0].subject == STG

    bot.wait(hours=1)

    assert bot.card.plain.startswith("🔴 analytics.raw has had no new rows")
    assert [incident.id for incident in bot.incidents] == [1]


def test_two_cards_become_one_when_their_common_cause_shows(bot):
    bot.rows.load(RAW)
    bot.rows.load(STG, FCT, null_every=3)
    bot.start(tables={RAW: table(job=None), STG: table(reads=[RAW]), FCT: table(reads=[RAW])})
    assert len(bot.cards) == 2

    bot.rows.load(RAW, null_every=3)
    bot.wait(minutes=15)

    [incident] = bot.incidents
    assert (incident.id, set(incident.subjects)) == (1, {RAW, STG, FCT})
    assert "see incident 1" in bot.cards[1].plain
    assert choices(bot.cards[1]) == []


def test_tables_that_one_failed_job_builds_share_one_card(bot):
    bot.rows.load(STG, FCT, hours_ago=(4, 3))
    bot.airflow.add_run("hourly", "failed", bot.clock(), bot.clock())
    bot.start(tables={STG: table(), FCT: table()})
    bot.wait(minutes=30)

    assert "Also failing analytics.fct" in bot.card.plain
    assert bot.cause.kind == "run_failed"


def test_wrong_rows_upstream_do_not_hide_a_late_table_downstream(bot):
    bot.rows.load(STG, null_every=3)
    bot.rows.load(FCT, hours_ago=(4, 3))
    bot.start(tables={STG: table(), FCT: table(reads=[STG])})

    assert [incident.subjects for incident in bot.incidents] == [[STG], [FCT]]


def test_a_symptom_that_outlives_its_cause_becomes_its_own_incident(bot):
    bot.rows.load(RAW, STG, FCT, hours_ago=(4, 3))
    bot.start(tables=chain(FRESH))
    assert choices(bot.card) == []

    bot.rows.load(RAW)
    bot.wait(minutes=15)

    healed, remaining = bot.cards
    assert healed.plain.startswith("🟢 Recovered: analytics.raw")
    assert "goes on as incident 2" in bot.slack.replies(healed)[-1].plain
    assert remaining.plain.startswith("🔴 analytics.stg")
    assert "approve" in remaining.buttons
    assert [incident.subjects for incident in bot.incidents] == [[STG, FCT]]


def test_a_symptom_in_another_domain_mentions_its_people_and_leaves_its_job_alone(bot):
    bot.rows.load(STG, FCT, null_every=3)
    bot.start(
        domains={"ads": domain(), "shop": domain(channel=OTHER_CHANNEL, approvers=[DEPUTY])},
        tables={STG: table(domain="ads"), FCT: table(domain="shop", job="other", reads=[STG])},
    )

    assert DEPUTY in bot.card.mentions
    assert bot.slack.messages(OTHER_CHANNEL) == []
    assert [step.job for step in bot.incidents[0].plan.steps] == ["hourly"]


def test_a_domain_that_fails_for_anothers_cause_is_shown_that_incident_until_it_ends(bot):
    bot.rows.load(STG, FCT, null_every=3)
    bot.start(
        domains={"ads": domain(), "shop": domain(channel=OTHER_CHANNEL)},
        tables={
            STG: table(NOT_NULL, domain="ads"),
            FCT: table(NOT_NULL, domain="shop", reads=[STG]),
        },
    )

    pointed = "1 check: 1 failing (see incident 1 of ads)"
    assert f"🔴 shop (L2) · {pointed}" in bot.command("status").plain
    assert f"{pointed}. No incidents of its own." in bot.command("digest shop").plain
    assert home(bot, DEPUTY).plain.count("(see incident") == 1

    bot.rows.mend(STG)
    bot.rows.mend(FCT)
    bot.wait(minutes=15)
    assert "🟢 shop (L2) · 1 check: 1 passing" in bot.command("status").plain


def test_people_whom_an_incident_reaches_later_are_called_in_its_thread(bot):
    bot.rows.load(STG, null_every=3)
    bot.start(
        domains={"ads": domain(), "shop": domain(channel=OTHER_CHANNEL, approvers=[DEPUTY])},
        tables={STG: table(domain="ads"), FCT: table(NOT_NULL, domain="shop", reads=[STG])},
    )

    bot.rows.load(FCT, null_every=3)
    bot.wait(minutes=15)

    assert bot.thread[-1].mentions == {DEPUTY}


def test_a_cause_in_a_silent_domain_does_not_silence_its_symptoms(bot):
    bot.rows.load(STG, FCT, null_every=3)
    bot.start(
        domains={"ads": domain(), "quiet": {"autonomy": "L0"}},
        tables={STG: table(domain="quiet"), FCT: table(domain="ads", reads=[STG])},
    )

    assert "analytics.stg" in bot.card.plain.splitlines()[0]
    assert choices(bot.card) == []


def test_two_checks_of_one_kind_on_one_column_are_told_apart(broken):
    lax = {"null_rate": {"column": "item", "max": "90%"}}
    broken.start(tables={STG: table(NOT_NULL, lax)})

    assert [failure.check.twin for failure in broken.incidents[0].failing] == [0]


@pytest.mark.parametrize(
    ("upstream", "roots"),
    [
        ({"a": [], "b": ["a"], "c": ["b", "a"]}, "aaa"),
        ({"a": ["b", "c"], "b": ["c", "a"], "c": ["a", "b"]}, "aaa"),
        ({"a": [], "b": [], "c": ["a", "b"]}, "abb"),
    ],
    ids=["chain", "cycle", "two causes"],
)
def test_every_failure_gets_exactly_one_root(upstream, roots):
    failing = {CheckId(subject, "range"): Aspect.CONTENT for subject in upstream}

    found = find_roots(failing, upstream.get, reaches=lambda *_: True, together=lambda *_: False)

    assert "".join(root.subject for root in found.values()) == roots


@pytest.mark.parametrize(
    "before",
    [{}, {"old_name": domain(channel=None)}, {"ads": domain(autonomy="L0")}],
    ids=["no domains", "renamed", "silent"],
)
def test_an_incident_from_before_its_domain_could_post_gets_its_card(bot, before):
    bot.rows.load(STG, null_every=3)
    bot.start(domains=before)
    loop.sweep(bot.context, [STG])

    bot.start(domains={"ads": domain()})

    assert "approve" in bot.card.buttons
    assert bot.thread[0].plain.startswith("Evidence")


def test_a_card_follows_its_table_to_another_domain(broken):
    shop = domain(channel=OTHER_CHANNEL, approvers=[DEPUTY])
    broken.start(domains={"ads": domain(), "shop": shop}, tables={STG: table(domain="shop")})

    [moved] = broken.slack.messages(OTHER_CHANNEL)
    assert "waiting for @deputy" in moved.plain
    assert (broken.card.plain, broken.card.buttons) == ("This has moved to another channel.", {})


def test_a_dormant_incident_does_not_hide_a_new_fault_below_it(bot):
    bot.rows.load(RAW, null_every=3)
    short = {"window": "2h"}
    bot.start(tables={RAW: table(NOT_NULL, **short), STG: table(NOT_NULL, reads=[RAW], **short)})
    bot.wait(hours=3)

    bot.rows.load(RAW)
    bot.rows.load(STG, null_every=2)
    bot.wait(minutes=15)

    assert [incident.subjects for incident in bot.incidents] == [[RAW], [STG]]


def test_another_check_that_fails_on_a_dormant_incident_leads_its_card_and_asks_again(bot):
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table(NOT_NULL, {"freshness": {"max_age": "4h"}}, window="2h")})

    bot.wait(hours=4, minutes=15)

    assert bot.card.plain.startswith("🔴 analytics.stg has had no new rows")
    assert "approve" in bot.card.buttons
    assert any(reply.plain.startswith("@ads-lead Failing again") for reply in bot.thread)


def test_a_limit_that_was_tightened_is_checked_at_start(bot):
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table({"null_rate": {"column": "item", "max": "90%"}})})

    bot.start(tables={STG: table(NOT_NULL)})

    assert "item is null in 33%" in bot.card.plain
