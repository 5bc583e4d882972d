from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from bot.loading.config import ConfigFile
from bot.reviewing.offline import read_without_secrets
from connectors.pagerduty import Schedule
from core.errors import ConfigError
from core.people import Shift
from incidents.attention.rosters import Rotation
from tests.support.ads import BYSTANDER, DEPUTY, HEAD, LEAD, NOT_NULL, STG, domain, table

LEADS_EMAIL, DEPUTYS_EMAIL = "lead@example.com", "lead@example.org"
WEEKLY = {"people": [LEAD, DEPUTY], "starts": "2025-03-23 09:00", "timezone": "Europe/Berlin"}
FILE = """\
on_call:
  data:
    type: rotation
    people: [U0ADSLEAD, lead@example.org]
    starts: 2026-01-05 09:00
    every: 1w
    overrides: [{who: U0DEPUTY, from: 2026-02-01, until: 2026-02-03 12:00:00}]
admins: [on-call:data]
domains:
  ads: {approvers: [U0ADSLEAD, on-call: data]}
consumers:
  export: {reads: [stg], owner: on-call:data}
"""


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def read(tmp_path, text):
    (tmp_path / "headwater.yml").write_text(text)
    return ConfigFile.read(tmp_path / "headwater.yml")


@pytest.mark.parametrize(
    ("now", "people", "until"),
    [
        ("2025-03-23 07:59", (), "2025-03-23 08:00"),
        ("2025-03-23 08:00", (LEAD,), "2025-03-30 07:00"),
        ("2025-03-30 06:59", (LEAD,), "2025-03-30 07:00"),
        ("2025-03-30 07:00", (DEPUTY,), "2025-04-06 07:00"),
        ("2025-10-26 07:59", (LEAD,), "2025-10-26 08:00"),
    ],
)
def test_a_handover_keeps_its_local_time_when_the_clocks_change(now, people, until):
    assert Rotation(**WEEKLY).shift(at(now)) == Shift(people, at(until))


@pytest.mark.parametrize("day", ["2025-03-29", "2025-10-25"])
def test_a_handover_in_the_hour_that_is_skipped_or_repeated_happens_once(day):
    rotation = Rotation(**WEEKLY | {"starts": "2025-01-01 02:30", "every": "1d"})
    moments = (at(f"{day} 12:00") + timedelta(minutes=10 * n) for n in range(144))

    people = [rotation.shift(moment).people for moment in moments]

    assert sum(one != other for one, other in pairwise(people)) == 1


def test_an_override_interrupts_a_turn_and_may_outlast_it():
    swap = {"who": HEAD, "from": "2025-03-25 18:00", "until": "2025-03-31"}
    rotation = Rotation(**WEEKLY, overrides=[swap])

    assert rotation.shift(at("2025-03-24")) == Shift((LEAD,), at("2025-03-25 17:00"))
    assert rotation.shift(at("2025-03-26")) == Shift((HEAD,), at("2025-03-30 22:00"))
    assert rotation.shift(at("2025-03-31")).people == (DEPUTY,)


def test_someone_may_have_two_turns_in_a_round_and_a_turn_two_people():
    rotation = Rotation(**WEEKLY | {"people": [LEAD, [DEPUTY, HEAD], LEAD]})

    turns = [rotation.shift(at("2025-03-24") + timedelta(weeks=n)).people for n in range(4)]

    assert turns == [(LEAD,), (DEPUTY, HEAD), (LEAD,), (LEAD,)]


def test_a_schedule_gives_its_lowest_level_on_whichever_page_that_is(pagerduty):
    for _ in range(120):
        pagerduty.put_on_call("manager@example.com", level=3)
    pagerduty.put_on_call("other@example.com", schedule="POTHER1")
    pagerduty.put_on_call(LEADS_EMAIL, level=2, end=at("2025-03-13"))
    settings = {key: value for key, value in pagerduty.schedule().items() if key != "type"}

    assert Schedule(**settings).shift(at("2025-03-12")) == Shift((LEADS_EMAIL,), at("2025-03-13"))


def test_the_name_is_read_however_yaml_takes_its_colon(tmp_path):
    config = read(tmp_path, FILE).validate()

    assert config.admins == config.consumers["export"].owner == ("on-call:data",)
    assert config.domains["ads"].approvers == (LEAD, "on-call:data")


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("[on-call:data]", "[on-call:dta]", 8, "Did you mean `data`?"),
        ("on-call: data", "on-call: ads", 10, "Unknown entry of `on_call` `ads`"),
        ("owner: on-call:data", "owner: on-call:ads", 12, "Unknown entry of `on_call` `ads`"),
        ("lead@example.org", "on-call:data", 4, "no `on-call:` names"),
        ("2026-01-05 09:00", "Monday", 5, "is not a time"),
        ("2026-01-05 09:00", "2026-01-05 09:00:00+01:00", 5, "Leave the offset out"),
        ("1w", "5m", 6, "at least 1h"),
        ("2026-02-01", "2026-03-01", 7, "must come after"),
        ("  data:", "  the data:", 2, "Use only letters"),
    ],
)
def test_a_mistake_is_given_its_line(tmp_path, right, wrong, line, message):
    with pytest.raises(ConfigError) as raised:
        read(tmp_path, FILE.replace(right, wrong)).validate()

    first = str(raised.value).splitlines()[0]
    assert (f"headwater.yml:{line}: " in first, message in first) == (True, True)


def test_a_review_reads_the_owners_of_a_rotation_whose_variables_are_not_set(tmp_path):
    config, _ = read_without_secrets(read(tmp_path, FILE.replace("1w", "${NO_SUCH_TURN}")))

    assert config.consumers["export"].owner == ("on-call:data",)


def start(bot, roster, **more):
    bot.rows.load(STG, null_every=3)
    people = {"approvers": ["on-call:data"], "on_call": "on-call:data"} | more
    tables, domains = {STG: table(NOT_NULL)}, {"ads": domain(**people)}
    bot.start(on_call={"data": roster}, tables=tables, domains=domains)


def test_a_request_outlives_a_handover_and_is_then_the_next_persons_to_decide(bot):
    bot.clock.now = at("2025-03-30 06:30")  # Berlin's clocks went forward in the night.
    start(bot, {"type": "rotation"} | WEEKLY)
    request = bot.incidents[0].request
    assert bot.card.mentions == {LEAD}
    assert "ads: @ads-lead until 2025-03-30 07:00 UTC" in bot.command("on-call").plain

    bot.live(minutes=29, seconds=50)
    bot.click(DEPUTY)
    assert bot.slack.private(DEPUTY)[-1].mentions == {LEAD}

    bot.live(seconds=10)
    bot.click(LEAD)
    assert bot.slack.private(LEAD)[-1].mentions == {DEPUTY}
    assert (bot.incidents[0].request, bot.airflow.triggered) == (request, [])

    bot.click(DEPUTY)
    assert len(bot.airflow.triggered) == 1


def test_pagerduty_is_asked_afresh_at_each_click(bot, pagerduty):
    pagerduty.put_on_call(LEADS_EMAIL)
    start(bot, pagerduty.schedule())
    assert bot.card.mentions == {LEAD}

    pagerduty.on_calls.clear()
    pagerduty.put_on_call("not-in-slack@example.com")
    pagerduty.put_on_call(DEPUTYS_EMAIL)
    bot.click(LEAD)
    assert bot.airflow.triggered == []

    bot.click(DEPUTY)
    assert len(bot.airflow.triggered) == 1


def test_while_pagerduty_is_down_its_last_answer_is_mentioned_but_cannot_approve(bot, pagerduty):
    pagerduty.put_on_call(DEPUTYS_EMAIL, end=bot.clock() + timedelta(minutes=20))
    start(bot, pagerduty.schedule(), approvers=["on-call:data", LEAD])
    pagerduty.down = True

    bot.click(DEPUTY)
    assert "on call when PagerDuty last answered" in bot.told(DEPUTY)
    assert bot.airflow.triggered == []

    bot.live(minutes=30)
    assert bot.card.mentions == {LEAD}
    assert "PagerDuty does not say who that is" in bot.card.plain

    bot.click(LEAD)
    assert len(bot.airflow.triggered) == 1


def test_a_gap_in_the_schedule_is_shown_as_one(bot, pagerduty):
    start(bot, pagerduty.schedule())

    assert "on-call:data (nobody is on call)" in bot.card.plain
    assert "ads: nobody" in bot.command("on-call").plain
    bot.click(BYSTANDER)
    assert bot.airflow.triggered == []
