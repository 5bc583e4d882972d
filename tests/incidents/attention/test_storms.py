from tests.support.ads import DEPUTY, FINANCE, HEAD, LEAD, NOT_NULL, ON_CALL, domain, table


def storm(bot, tables, **block):
    names = [f"analytics.t{n}" for n in range(tables)]
    bot.rows.create(*names)
    bot.rows.load(*names, **block.pop("rows", {"null_every": 3}))
    bot.start(
        tables={
            name: table(*block.get("checks", [NOT_NULL]), job=block.get("job")) for name in names
        },
        domains={"ads": domain(on_call=ON_CALL, digest="off")},
        consumers={"export": {"reads": names, "owner": FINANCE}},
    )
    return names


def calls(bot):
    return [each.mentions for each in bot.thread if each.mentions]


def test_fifty_incidents_are_one_summary_whose_thread_has_their_cards_and_calls_once(bot):
    storm(bot, 50)

    assert "50 incidents in ads at once" in bot.card.plain
    assert bot.card.mentions == {ON_CALL, LEAD}
    assert len([each for each in bot.thread if "item is null" in each.plain]) == 50
    assert calls(bot) == [{FINANCE}]

    bot.clock.advance(minutes=30)
    bot.work()
    assert calls(bot) == [{FINANCE}, {ON_CALL}]


def test_one_press_takes_them_all_and_a_hold_is_released_only_with_the_last(bot):
    first, *rest = storm(bot, 6)

    bot.click(DEPUTY, "acknowledge")
    bot.rows.mend(first)
    bot.live(minutes=75)
    assert "taken by @deputy" in bot.card.plain
    assert calls(bot) == [{FINANCE}]

    bot.rows.mend(*rest)
    bot.live(minutes=15)
    assert "6 mended" in bot.card.plain
    assert [each.plain[:25] for each in bot.thread if "Release" in each.plain] == [
        "@finance Release export: "
    ]


def test_a_card_in_the_thread_can_be_approved_and_its_receipt_names_it(bot):
    first, *_ = storm(bot, 6, job="hourly")

    bot.click(LEAD, card=next(each for each in bot.thread if first in each.plain))
    bot.rows.mend(first)
    bot.end_run()

    [receipt] = bot.receipts
    assert f"Incident 1, {first}" in receipt.plain
    assert HEAD not in set().union(*calls(bot))


def test_fewer_keep_a_card_each(bot):
    storm(bot, 5)

    assert len(bot.cards) == 5
