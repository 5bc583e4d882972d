"""`POST /hooks/metrics`."""

from collections.abc import Mapping

from checks.past import Past
from checks.series import pushes
from checks.watches import MetricWatch
from incidents.context import Context
from incidents.stored import pasts
from incidents.sweeping import wanted
from store.database import encode


def receive(context: Context, body: bytes) -> Mapping[str, object]:
    watches = {name: w for name, w in context.watches.items() if isinstance(w, MetricWatch)}
    feeds = {name: watch.feed for name, watch in watches.items()}
    sent = pushes.read(body, feeds, context.store.clock())
    too_old = 0
    with context.store.write() as tx:
        known = pasts.of(tx, sent)
        for name, values in sent.items():
            [check] = watches[name].checks
            memory, dropped = feeds[name].store(values, tx.now, known.get(check, Past()))
            pasts.remember(tx, {check: encode(memory)})
            too_old += dropped
        wanted.want(tx, sent)
    return {"stored": sum(map(len, sent.values())) - too_old, "too_old": too_old}
