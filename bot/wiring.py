"""Turn a configuration into the loop's context. Nothing is written here."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import URL

from bot.loading.config import ConfigFile
from bot.loading.settings import UNWRITTEN_DOMAIN, Configuration
from bot.loading.topics import topics
from bot.loading.watchlist import watchlist
from connectors.systems import Systems
from core.clock import Clock, system_clock
from core.errors import ConfigError, Mistake
from core.settings import Settings, within
from incidents.context import Context
from incidents.settings import Domain
from store.database import Store, parse_url
from store.query_time import QueryTime

T = TypeVar("T")


@contextmanager
def wired(file: ConfigFile, clock: Clock = system_clock) -> Iterator[Context]:
    with closing(Wiring(clock)) as wiring:
        yield wiring.context(file)


class Wiring:
    """Its contexts share the store, and each system whose settings are the same.

    So a reload drops no connection, and loses sight of no `command` job that is running.
    """

    def __init__(self, clock: Clock = system_clock) -> None:
        self._clock = clock
        self._store: Store | None = None
        self._systems: list[tuple[str, Settings, Any]] = []

    def context(self, file: ConfigFile) -> Context:
        config = file.validate()
        keep = self._keep
        systems = Systems(
            {n: keep(n, each, partial(each.connect, n)) for n, each in config.warehouses.items()},
            {n: keep(n, each, each.connect) for n, each in config.orchestrators.items()},
            {n: keep(n, each, each.connect) for n, each in config.kafka_connect.items()},
        )
        written = config.domains or {"default": UNWRITTEN_DOMAIN}
        domains: dict[str, Domain] = dict(written)
        if config.shadow:
            domains = {name: domain.shadowed(config.shadow) for name, domain in domains.items()}
        with file.locating():
            store = self._open(file, config)
            chores = topics(config, systems, written)
            watches = watchlist(config, systems, store, written, chores)
        keep_accounts(systems, store)
        return Context(
            store=store,
            watches=watches,
            domains=domains,
            systems=systems,
            admins=config.admins,
            manifests=tuple(each.manifest for each in config.dbt if each.manifest and each.results),
            poll=config.jobs.poll,
            lease=config.jobs.lease,
            shadow=config.shadow,
            diagnosis=config.diagnosis,
            dispatch=config.dispatch,
            rosters=config.on_call,
            topics=chores,
            admin_channel=config.admin_channel,
            cost=config.cost,
        )

    def close(self) -> None:
        with ExitStack() as stack:
            for each in filter(None, (self._store, *(system for *_, system in self._systems))):
                stack.callback(each.close)

    def _keep(self, name: str, settings: Settings, connect: Callable[[], T]) -> T:
        kept = (system for *known, system in self._systems if known == [name, settings])
        if (system := next(kept, None)) is None:
            self._systems.append((name, settings, system := connect()))
        found: T = system
        return found

    def _open(self, file: ConfigFile, config: Configuration) -> Store:
        url = _store_url(file, config)
        self._store = self._store or Store(url, self._clock)
        if self._store.url != url:
            raise Mistake("Another store needs a restart.", "store")
        return self._store


def keep_accounts(systems: Systems, store: Store) -> None:
    """Have each warehouse's query time counted in the store, which all replicas share."""
    for name, warehouse in systems.warehouses.items():
        warehouse.meter.account = QueryTime(store, name)


def _store_url(file: ConfigFile, config: Configuration) -> URL:
    if override := os.environ.get("DATABASE_URL"):
        try:
            return parse_url(override, file.folder)
        except Mistake as mistake:
            raise ConfigError(f"DATABASE_URL: {mistake}") from None
    with within("store"):
        return parse_url(config.store.get_secret_value(), file.folder)
