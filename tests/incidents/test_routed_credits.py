from datetime import timedelta

from tests.incidents.test_segment_shift import BY_REGION, FCT, POOLED, rename
from tests.support.credits import Usage
from tests.support.shop import Shop
from tests.support.workshop import Workshop


def test_a_routed_project_that_uses_more_than_usual_is_not_called_usual(
    on_call, snowflake_warehouse
):
    bot, usage = on_call(snowflake_warehouse), Usage(snowflake_warehouse)
    shop = Shop(bot, Workshop(bot.folder / "shop", bot.warehouse, bot.clock))
    rename(shop, "%th_1", POOLED)
    for weeks in range(4):
        at, where = bot.clock() - timedelta(days=1, weeks=weeks), "OWN" if weeks else "POOL_A"
        usage.model("model.north.sales", at, 10, warehouse=where)
        usage.model("model.south.sales", at, 10 if weeks else 30, warehouse=where)
        usage.model("model.unrouted.sales", at, 5)
    usage.publish()
    bot.config["cost"] = {"pools": "pool_*", "rises": "off"}

    said = shop.watch(BY_REGION, fct=FCT).evidence[-1].summary

    assert "do not all use their usual: `north` 10 credits (usually 10) and `south` 30" in said
    assert "unrouted" not in said
