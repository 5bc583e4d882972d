from checks.results import Result, Status, Verdict
from incidents.digests.limits import advise
from tests.support.ads import STG, table

HOUR = 3600
CASES = [
    ({"freshness": {"max_age": "2h"}}, [2.5 * HOUR, 2.25 * HOUR], "set `max_age: 2h 45m` (now 2h)"),
    ({"freshness": {"max_age": "2h"}}, [3 * HOUR, 9 * HOUR], "At worst 9h: too far out"),
    ({"freshness": {"max_age": "2h"}}, [3 * HOUR, None], "`severity: warn`"),
    # At noon, 16 hours ago is 3 active hours ago.
    (
        {"freshness": {"max_age": "2h", "active_hours": "09:00-17:00"}},
        [16 * HOUR],
        "`max_age: 3h",
    ),
    ({"freshness": {"arrives": "daily by 11:20"}}, [24 * HOUR], "40m late: set `grace: 44m`"),
    ({"null_rate": {"column": "item", "max": "1%"}}, [0.012, 0.024], "set `max: 3%` (now 1%)"),
    ({"null_rate": {"column": "item", "max": "1%"}}, [0.012, 0.33], "At worst 33%: too far out"),
    ({"row_count": {"min": 1000}}, [880, 950], "set `min: 800` (now 1,000)"),
    ({"row_count": {"min": 1000}}, [0, 950], "At worst 0 rows: too far out"),
    ({"row_count": {"max": 100}}, [120], "set `max: 132` (now 100)"),
    ({"unique": {"columns": ["id"]}}, [2, 4], "At worst 4 rows: `severity: warn`"),
]


def test_advice_covers_what_was_measured_unless_that_would_blind_the_check(bot):
    bot.start(
        tables={f"{STG}_{n}": table(check) for n, (check, _, _) in enumerate(CASES)},
        domains={"ads": {"autonomy": "L0"}},
    )

    for watch, (_, values, expected) in zip(bot.context.watches.values(), CASES, strict=True):
        [id] = watch.checks
        failures = [Result(id, Verdict(Status.FAIL, "", each), bot.clock()) for each in values]
        assert expected in advise(watch, id, failures)
