from datetime import timedelta
from fractions import Fraction

import pytest

from core.durations import format_duration, format_estimate, parse_duration
from core.errors import Mistake
from core.names import Identifier, TableName
from core.people import Address, address_of, parse_people
from core.rates import format_rate, parse_rate
from core.wording import did_you_mean, quote, series
from core.zones import parse_zone


@pytest.mark.parametrize(
    ("typed", "seconds", "shown"),
    [
        ("90s", 90, "1m 30s"),
        ("1h30m", 5400, "1h 30m"),
        (" 2 Hours ", 7200, "2h"),
        ("1.5d", 129_600, "36h"),
        ("2d 4h 5m", 187_500, "2d 4h"),
        ("1w", 604_800, "7d"),
        ("250ms", 0.25, "0s"),
    ],
)
def test_a_duration_is_read_as_written_and_shown_in_two_units(typed, seconds, shown):
    assert parse_duration(typed) == timedelta(seconds=seconds)
    assert format_duration(timedelta(seconds=seconds)) == shown


@pytest.mark.parametrize(
    ("length", "nearest", "least"),
    [
        ("200ms", "1s", "0s"),
        ("7s", "7s", "7s"),
        ("58s", "1m", "55s"),
        ("30m 8s", "30m", "30m"),
        ("59m 40s", "1h", "59m"),
        ("1h 43m", "1h 45m", "1h 40m"),
        ("9h 52m", "10h", "9h"),
    ],
)
def test_an_estimate_is_rounded_as_a_person_would(length, nearest, least):
    assert format_estimate(parse_duration(length)) == nearest
    assert format_estimate(parse_duration(length), is_least=True) == least


@pytest.mark.parametrize("typed", [15, "", "0s", "-1h", "1h 30", "2 months", "999999w", True])
def test_what_is_no_duration_is_refused(typed):
    with pytest.raises(Mistake):
        parse_duration(typed)


@pytest.mark.parametrize(
    ("typed", "rate"),
    [("1%", "1/100"), ("0.5 %", "1/200"), (0.07, "7/100"), (0, 0), (1e-6, "1e-6"), ("100%", 1)],
)
def test_a_rate_is_read_exactly(typed, rate):
    assert parse_rate(typed) == Fraction(rate)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [(1, "percent sign"), (5, "Did you mean `5%`"), ("101%", "more than"), ("-1%", "not a rate")],
)
def test_a_doubtful_rate_is_refused_with_advice(typed, advice):
    with pytest.raises(Mistake, match=advice):
        parse_rate(typed)


@pytest.mark.parametrize(
    ("rate", "beside", "shown"),
    [
        ("0.314", 0, "31%"),
        ("1e-9", 0, "0.0000001%"),
        ("0.99999", 0, "99.999%"),
        ("0.010004", "0.01", "1.0004%"),
        ("0.01", "0.01", "1%"),
        (1, 0, "100%"),
    ],
)
def test_a_rate_is_never_rounded_to_nothing_to_all_or_to_its_limit(rate, beside, shown):
    assert format_rate(Fraction(rate), beside=Fraction(beside)) == shown


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("db . raw.Orders", ["db", "raw", "Orders"]),
        ('"a.b"."say ""hi"""', ["a.b", 'say "hi"']),
        ("`my-project`.`raw`.t", ["my-project", "raw", "t"]),
        ('raw." padded "', ["raw", " padded "]),
    ],
)
def test_a_table_name_is_split_at_the_dots_outside_quotes(typed, parts):
    assert [part.text for part in TableName.parse(typed).parts] == parts


@pytest.mark.parametrize("typed", ["", " ", "a.", "a..b", "a. .b", "a.b.c.d", 'a."b', '"a"b'])
def test_what_is_no_table_name_is_refused(typed):
    with pytest.raises(Mistake):
        TableName.parse(typed)


@pytest.mark.parametrize(
    ("typed", "stored", "meant"),
    [
        ("id", ["id", "ID"], "ID"),
        ('"id"', ["id", "ID"], "id"),
        ("Id", ["Id", "id"], "Id"),
        ("ID", ["id"], "id"),
        ("ID", ["Id", "id"], None),
    ],
)
def test_a_name_means_what_the_warehouse_would_take_or_else_the_only_one_alike(
    typed, stored, meant
):
    assert Identifier.parse(typed).resolve(stored, str.upper) == meant


@pytest.mark.parametrize(
    ("written", "people"),
    [
        ("a@x.com, b@x.com; a@x.com", ("a@x.com", "b@x.com")),
        ("['a@x.com', '@data-oncall']", ("a@x.com", "@data-oncall")),
        (["U0ADA S0DATA", None], ("U0ADA", "S0DATA")),
        ("Ada Lovelace <ada@x.com>", ("ada@x.com",)),
        ("Finance team", ("Finance team",)),
        ([{"name": "Ada", "email": "ada@x.com"}], ("ada@x.com",)),
        ({"name": "Data", "slack": "#data", "email": ["a@x.com"]}, ("a@x.com",)),
        ({"name": "Data", "email": None}, ("Data",)),
        ("", ()),
    ],
)
def test_people_are_read_however_they_are_listed(written, people):
    assert parse_people(written) == people


def test_a_word_in_capitals_is_not_taken_for_a_group():
    assert [address_of(each) for each in ("SALES", "S0DATA")] == [None, Address.GROUP_ID]


def test_quoted_text_stays_on_one_line_inside_its_backticks():
    assert quote("a`b\nc\u202ed") == "`aˋb c d`"


def test_a_long_list_says_how_much_was_cut():
    assert series(list("abcde"), most=2) == "a, b and 3 more"


def test_a_suggestion_is_a_near_spelling_or_the_qualified_name():
    known = ["freshness", "analytics_production.orders"]
    assert did_you_mean("Freshnes", known) == " Did you mean `freshness`?"
    assert "analytics_production.orders" in did_you_mean("orders", known)
    assert did_you_mean("zebra", known) == ""


@pytest.mark.parametrize("typed", ["1M", " 6 M", "1M 2d"])
def test_a_capital_m_could_be_months_and_is_refused(typed):
    with pytest.raises(Mistake, match="minutes or months"):
        parse_duration(typed)


def test_capitals_that_can_only_be_minutes_are_read():
    assert parse_duration("1H30M") == parse_duration("90 MIN") == timedelta(minutes=90)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("PST", "Did you mean `America/Los_Angeles`"),
        ("cest", "Did you mean `Europe/Berlin`"),
        ("IST", "Use a name"),
        ("GMT+2", "Use a name"),
    ],
)
def test_an_unknown_zone_is_never_pointed_to_one_that_is_only_spelled_alike(typed, advice):
    with pytest.raises(Mistake, match=advice):
        parse_zone(typed)


def test_one_pair_of_backticks_may_hold_a_whole_name():
    assert TableName.parse("`a-b.c.d`") == TableName.parse("`a-b`.`c`.`d`")
