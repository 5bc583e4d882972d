"""Most of a large sweep changes no incident. Kept in one transaction, it would hold up clicks."""

from dataclasses import replace

from checks.measure import Measurement
from checks.results import Result, Status
from checks.watches import TableWatch
from core.batches import batched
from incidents.context import Context
from incidents.stored import latest, pasts, records

TABLES_AT_ONCE = 25


def record(context: Context, measurement: Measurement, *, is_repair: bool) -> Measurement:
    """Keep that part, a few tables at a time. Returns the rest, to be kept as it is grouped."""
    if len(subjects := measurement.subjects()) <= TABLES_AT_ONCE:
        return measurement
    with context.store.read() as tx:
        followed = {each.check for incident in records.all_open(tx) for each in incident.failing}
    # What passed before a repair has to pass again.
    alarming = (Status.FAIL, Status.NO_DATA) if is_repair else (Status.FAIL,)

    def is_eventful(result: Result) -> bool:
        return bool(result.check in followed or result.status in alarming or result.deferred_since)

    watches = map(context.watches.get, subjects)
    parts = measurement.by_subject({w.name: w.place for w in watches if isinstance(w, TableWatch)})
    rest = Measurement()
    for some in batched(parts.values(), TABLES_AT_ONCE):
        batch = Measurement()
        for part in some:
            if waits := {r.check for r in part.results if is_eventful(r)}:
                waits |= part.memories.keys()  # What it has learnt waits with them.
                rest.add(replace(part, results=[r for r in part.results if r.check in waits]))
                batch.results += [r for r in part.results if r.check not in waits]
            else:
                batch.add(part)
        with context.store.write() as tx:
            pasts.lapse(tx, latest.record(tx, batch))
    return rest
