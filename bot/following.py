"""Keep a running bot's watches in step with dbt's manifests and the warehouses' catalogs."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from checks.watchlist import Watchlist
from core.errors import HeadwaterError, OutsideError
from core.files import stamp
from core.schedules import Every
from core.wording import count, quote
from incidents import closing
from incidents.context import Context
from incidents.sweeping import dbt_results, wanted
from lineage.artifacts.supply import Supply
from lineage.dbt.project import Project
from lineage.dbt.runs import usable_run

log = logging.getLogger(__name__)

_RELISTING = Every(timedelta(hours=1))  # On the hour, when the usual sweep wakes the warehouse.


class _PassingError(Exception):
    """The next look tries again. Any other failure waits for a further change."""


class Follower:
    def __init__(self, context: Context) -> None:
        self._context = context
        origin = context.watches.origin
        self._supplies = [Supply(project, context.store) for project in origin.projects]
        self._tried = list(origin.projects)
        self._listed = _RELISTING.latest(context.store.clock())
        self._has_leftovers = False
        tested = (project for project in origin.projects if project.settings.tests)
        self._results = {path: stamp(path) for project in tested for path in project.result_files}

    @property
    def has_work(self) -> bool:
        origin = self._context.watches.origin
        return bool(origin.projects or origin.follows_catalog)

    def look(self) -> None:
        """Cheap unless something has changed, or a remote manifest is due to be asked for."""
        changed = self._reload()
        # Twice, since a sweep that was under way may yet record a check that is gone.
        if changed or self._has_leftovers:
            self._has_leftovers = True
            closing.retire_unwatched(self._context)
            self._has_leftovers = changed
        self._take_results()
        for supply, project in zip(
            self._supplies, self._context.watches.origin.projects, strict=True
        ):
            supply.keep(project)

    def _reload(self) -> bool:
        """One project at a time, so that a manifest which cannot be used holds up no other."""
        watches, changed = self._context.watches, False
        hour = _RELISTING.latest(self._context.store.clock())
        for index, supply in enumerate(self._supplies):
            projects, latest = list(watches.origin.projects), supply.look()
            if latest is not self._tried[index]:
                projects[index] = latest
                with suppress(_PassingError):
                    changed |= self._rewatch(projects)
                    self._tried[index] = latest
        if watches.origin.follows_catalog and hour != self._listed:
            with suppress(_PassingError):
                changed |= self._rewatch(watches.origin.projects)
                self._listed = hour
        return changed

    def _rewatch(self, projects: Sequence[Project]) -> bool:
        watches = self._context.watches
        if watches.origin.again is None:
            return False
        try:
            fresh = watches.origin.again(projects)
        except HeadwaterError as error:
            log.warning("The checks stay as they were. %s", error)
            if isinstance(error, OutsideError) and error.fault.passes:
                raise _PassingError from None
            return False
        _tell(watches, fresh)
        fresh.lineage.take_over(watches.lineage)
        watches.become(fresh)
        return True

    def _take_results(self) -> None:
        for path, seen in self._results.items():
            # One that cannot be read is not yet seen, and the next look tries again.
            if (now := stamp(path)) != seen and (run := usable_run(path)):
                with self._context.store.write() as tx:
                    wanted.want(tx, dbt_results.touched(self._context.watches, run))
                self._results[path] = now


def _tell(old: Watchlist, new: Watchlist) -> None:
    before, after = ({id for watch in w.values() for id in watch.checks} for w in (old, new))
    if before != after:
        added, retired = count(len(after - before), "check"), len(before - after)
        log.info("Now watching %s more, and %d retired.", added, retired)
    for subject, note in sorted({*new.origin.notes} - {*old.origin.notes}):
        log.warning("%s: %s", quote(subject), note)
