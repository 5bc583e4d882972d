import pytest

from tests.support.ads import BYSTANDER, FCT, FRESH, LEAD, NOT_NULL, STG, choices, table


def test_a_green_run_that_leaves_the_data_wrong_gets_no_receipt(broken):
    broken.click(LEAD)
    broken.end_run()
    broken.wait(minutes=30)

    assert broken.receipts == []
    assert "The run was green, but the data is still wrong" in broken.thread[-1].plain
    assert "item is null in 33%" in broken.thread[-1].plain
    assert (len(broken.incidents), choices(broken.card)) == (1, ["ask_again"])


def test_good_new_rows_do_not_stand_in_for_the_broken_ones(broken):
    broken.click(LEAD)
    broken.wait(minutes=30)
    broken.rows.load(STG, hours_ago=(0.4, 0), rows=3000)
    broken.end_run()

    assert broken.receipts == []
    assert "null in 33% of 60 rows in the broken interval" in broken.thread[-1].plain


def test_a_mended_interval_does_not_stand_in_for_later_rows(broken):
    broken.click(LEAD)
    broken.wait(hours=1)
    broken.rows.mend(STG)
    broken.rows.load(STG, hours_ago=(0.9, 0.5), rows=20, null_every=2)
    broken.wait(minutes=30)
    broken.rows.load(STG, hours_ago=(0.4, 0), rows=3000)
    broken.end_run()

    assert broken.receipts == []
    assert "still wrong" in broken.thread[-1].plain


def test_deleting_the_broken_interval_mends_nothing(broken):
    broken.click(LEAD)
    broken.warehouse.run(f"delete from {STG} where loaded_at >= '2025-03-12 11:00'")
    broken.end_run()

    assert broken.receipts == []
    assert "no rows in the broken interval" in broken.card.plain


@pytest.mark.parametrize("harm", [f"update {FCT} set item = null", f"delete from {FCT}"])
def test_a_rerun_that_harms_a_table_downstream_gets_no_receipt(broken, harm):
    broken.rows.load(FCT)
    broken.start(tables={STG: table(), FCT: table(NOT_NULL, reads=[STG])})
    broken.click(LEAD)
    broken.rows.mend(STG)
    broken.warehouse.run(harm)
    broken.end_run()
    broken.wait(minutes=30)

    assert broken.receipts == []
    assert [incident.subjects for incident in broken.incidents] == [[FCT]]
    assert len(broken.cards) == 1


def test_a_table_downstream_that_had_no_data_before_does_not_block_the_receipt(broken):
    broken.start(tables={STG: table(), FCT: table(NOT_NULL, reads=[STG])})
    broken.click(LEAD)
    broken.rows.mend(STG)
    broken.end_run()

    assert "These did not pass before the run either" in broken.receipts[0].plain


def test_a_sweep_in_the_middle_of_the_run_closes_nothing(broken):
    broken.click(LEAD)
    broken.rows.mend(STG)
    broken.wait(minutes=30)
    assert len(broken.incidents) == 1

    broken.end_run()
    assert len(broken.receipts) == 1


def test_a_sweep_that_overtakes_the_verification_does_not_spoil_it(broken):
    broken.click(LEAD)
    broken.rows.mend(STG)
    broken.clock.advance(minutes=5)
    broken.command(f"check {STG}")
    broken.clock.advance(minutes=-5)  # So the verification's reading is the older one.

    broken.end_run()
    broken.wait(minutes=6)

    assert len(broken.receipts) == 1


def test_verification_waits_out_a_warehouse_outage(broken):
    broken.click(LEAD)
    broken.rows.mend(STG)
    away = broken.warehouse.path.rename(broken.folder / "away")
    broken.end_run()
    broken.wait(minutes=30)
    assert broken.receipts == []
    assert sum("cannot be verified yet" in reply.plain for reply in broken.thread) == 1

    away.rename(broken.warehouse.path)
    broken.wait(minutes=15)
    assert len(broken.receipts) == 1


def test_a_break_that_heals_by_itself_gets_a_recovery_notice(broken):
    old = broken.card
    broken.rows.mend(STG)
    broken.wait(minutes=15)

    assert broken.thread[-1].plain.startswith("Recovered. Headwater reran nothing.")
    assert (broken.receipts, broken.incidents, broken.card.buttons) == ([], [], {})
    broken.click(LEAD, card=old)
    broken.wait(hours=1)
    assert broken.airflow.triggered == []


@pytest.mark.parametrize("new_rows", [True, False], ids=["ageing out", "an empty window"])
def test_bad_rows_leaving_the_window_are_no_recovery(bot, new_rows):
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table(NOT_NULL, window="2h")})
    bot.clock.advance(hours=3)
    if new_rows:
        bot.rows.load(STG)
    bot.wait(minutes=15)

    assert len(bot.incidents) == 1
    assert "Still open" in bot.card.plain


def test_new_bad_rows_on_an_incident_that_lay_dormant_call_its_approvers(bot):
    bot.rows.load(STG, null_every=3)
    bot.start(tables={STG: table(NOT_NULL, window="2h")})
    bot.wait(hours=3)

    bot.rows.load(STG, null_every=2)
    bot.wait(minutes=30)

    [again] = [reply for reply in bot.thread if "Failing again: item is null in 50%" in reply.plain]
    assert again.mentions == {LEAD}


def test_a_thin_window_stays_open_until_it_is_filled_in(bot):
    bot.rows.load(STG, rows=10)
    bot.start(tables={STG: table({"row_count": {"min": 50}}, window="1h")})
    bot.wait(hours=1)
    bot.rows.load(STG, hours_ago=(0.5, 0))
    bot.wait(minutes=15)
    assert len(bot.incidents) == 1

    bot.rows.load(STG, hours_ago=(2, 1.5))
    bot.wait(minutes=15)
    assert bot.incidents == []


def test_a_person_can_close_an_incident_by_hand_on_the_record(broken):
    assert "Ask @ads-lead" in broken.command("resolve 1 not mine", BYSTANDER).plain
    assert "a reason" in broken.command("resolve 1", LEAD).plain
    assert len(broken.incidents) == 1

    broken.command("resolve 1 test traffic", LEAD)

    assert broken.incidents == []
    assert broken.thread[-1].plain == "Closed by ads-lead, with the data unverified: test traffic"


def test_removing_a_failing_check_closes_its_incident_and_says_so(broken):
    broken.rows.load(FCT)
    broken.start(tables={FCT: table()})

    assert broken.incidents == []
    assert "removed from the configuration. The data was not verified" in broken.thread[-1].plain
    assert broken.thread[-1].mentions == {LEAD}


def test_a_run_that_undoes_what_was_mended_before_it_gets_no_receipt(bot):
    bot.rows.load(STG, FCT, null_every=3)
    bot.start(tables={STG: table(NOT_NULL), FCT: table(NOT_NULL, reads=[STG], window="2h")})
    bot.rows.mend(FCT)
    bot.wait(minutes=15)
    bot.click(LEAD)
    bot.clock.advance(minutes=110)
    bot.warehouse.run(f"update {FCT} set item = null")
    bot.rows.load(FCT)
    bot.rows.mend(STG)

    bot.end_run()

    assert bot.receipts == []
    assert "in the broken interval of analytics.fct" in bot.thread[-1].plain


def test_harm_that_another_incident_holds_is_not_called_a_recovery(broken):
    broken.rows.load(FCT, hours_ago=(2, 1.5))
    broken.start(tables={STG: table(), FCT: table(FRESH, NOT_NULL, reads=[STG])})
    first = broken.card
    broken.wait(hours=1)
    broken.click(LEAD, card=first)
    broken.rows.mend(STG)
    broken.warehouse.run(f"update {FCT} set item = null")
    broken.end_run()
    broken.wait(minutes=15)

    ending = broken.slack.replies(first)[-1].plain
    assert "goes on as incident 2" in ending
    assert "data is right" not in ending + broken.cards[0].plain
    assert not any("stays open" in reply.plain for reply in broken.slack.replies(first))


@pytest.mark.parametrize(("since", "told"), [(3, "holds 60 rows"), (0, "holds 0 rows: late rows")])
def test_the_receipt_for_a_late_table_says_whether_its_gap_was_filled(bot, since, told):
    bot.rows.load(STG, hours_ago=(4, 3))
    bot.start()
    bot.click(LEAD)
    bot.wait(minutes=5)
    bot.rows.load(STG, hours_ago=(since, 0.1) if since else (0.01, 0))
    bot.end_run()

    assert f"The gap in analytics.stg {told}" in bot.receipts[0].plain


@pytest.mark.parametrize("harm", ["set id = 1", "set loaded_at = loaded_at - interval 9 hour"])
def test_a_rerun_that_spoils_its_own_table_in_another_way_keeps_the_incident_open(broken, harm):
    broken.start(tables={STG: table(FRESH, NOT_NULL, {"unique": {"columns": ["id"]}})})
    broken.click(LEAD)
    broken.rows.mend(STG)
    broken.warehouse.run(f"update {STG} {harm}")
    broken.end_run()
    broken.wait(minutes=15)

    assert [incident.id for incident in broken.incidents] == [1]
    assert not any("Recovered" in reply.plain for reply in broken.thread)
