"""Finds a part in the recorded data or the cache, and has the worker extract those that are in neither.

Nobody can know what the user's code depends on, so a part that it has a share in is never cached.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import Noted, OnProgress, Reply, Request
from torch_atlas.core.part import BUILD, Part
from torch_atlas.observe.report import AnySurvey, Survey
from torch_atlas.store.cache import Cache
from torch_atlas.store.child import Pool
from torch_atlas.store.formats import StoredPart
from torch_atlas.store.installed import Installed
from torch_atlas.store.journal import Journal
from torch_atlas.store.recorded import find_recorded


class Wanted(NamedTuple):
    part: Part[Any]
    request: Request
    #: The recording of another torch will do.
    takes_stand_in: bool = False

    @property
    def key(self) -> bytes:
        return msgspec.json.encode(self.request)

    @property
    def packages(self) -> tuple[str, ...]:
        return (*self.part.packages, *self.part.requires(self.request.name))

    @property
    def worker(self) -> bytes:
        """Give a key that is equal for the requests that one worker may answer, itself or in its forks."""
        return msgspec.json.encode([self.request.loader or self.request.process, self.request.project])


class Store:
    def __init__(
        self,
        cache: Cache,
        progress: OnProgress | None = None,
        *,
        fresh: bool | str = False,
        earlier: Callable[[Wanted], AnySurvey | None] = lambda wanted: None,
    ) -> None:
        """Make a store. ``fresh`` passes over the recorded data: all of it, or the part of that name.

        ``earlier`` gives observations, beside those in the cache, that an extraction need not make again.
        """
        self.cache, self.pool, self._fresh, self._earlier = cache, Pool(progress), fresh, earlier
        self._installed = Installed()
        self._held: dict[bytes, StoredPart] = {}
        #: The nearest recording of each request that was looked up, and those of them that were given out.
        self._nearest: dict[bytes, StoredPart | None] = {}
        self._recordings_used: dict[bytes, StoredPart] = {}
        #: What failed once is not tried again: by request, and by the user's module that could not be imported.
        self._errors: dict[bytes | str, AtlasError] = {}

    @property
    def held(self) -> list[StoredPart]:
        """List all that was asked for so far."""
        return [*self._recordings_used.values(), *self._held.values()]

    def recorded(self, wanted: Wanted) -> StoredPart | None:
        if (key := wanted.key) not in self._nearest:
            is_observed = self._fresh in (True, wanted.part.name) and self._can_extract(wanted)
            self._nearest[key] = (
                None if is_observed else find_recorded(wanted.part, wanted.request, self._installed.torch)
            )
        held = self._nearest[key]
        if not (held and held.provenance) or (held.provenance.stands_in and not wanted.takes_stand_in):
            return None
        self._recordings_used[key] = held
        return held

    def _can_extract(self, wanted: Wanted) -> bool:
        return all(map(self._installed.version, wanted.part.requires(wanted.request.name)))

    def is_ready(self, wanted: Wanted) -> bool:
        # The recorded data comes first, so that a site does not depend on what happens to be in the cache.
        if self.recorded(wanted):
            return True
        if wanted.key not in self._held and (key := self._cache_key(wanted)):
            self._keep(wanted, self.cache.load(key, wanted.part, wanted.request.name))
        return wanted.key in self._held

    def _cache_key(self, wanted: Wanted) -> str:
        """Return an empty key where the user's modules, or a device plug-in, run in the worker."""
        if wanted.request.project.modules or self._loads_plug_ins(wanted):
            return ""
        return digest(self._installed.digest(wanted.packages).encode() + wanted.key)

    def _loads_plug_ins(self, wanted: Wanted) -> bool:
        return bool(self._installed.plug_ins) and not wanted.request.torch_alone

    def get(self, wanted: Wanted) -> StoredPart:
        self.prepare([wanted])
        return self.recorded(wanted) or self._held[wanted.key]

    def prepare(self, wanted: Iterable[Wanted]) -> None:
        """Extract what is not ready, side by side."""
        missing = [each for each in {each.key: each for each in wanted}.values() if not self.is_ready(each)]
        # A request is known here by its identity, since the one that is sent also holds what the journal knows.
        asked: dict[int, tuple[Wanted, Journal | None]] = {}
        batches: dict[Hashable, list[Request]] = {}
        for each in sorted(missing, key=lambda each: each.part is BUILD):
            self._raise_earlier_error(each)
            journal = self._journal(each)
            request = replace(each.request, known=journal.known.decode() if journal else "")
            asked[id(request)] = each, journal
            if each.part is BUILD and batches:
                # The build goes ahead of whatever else is extracted, in the same process.
                next(iter(batches.values())).insert(0, request)
            else:
                batches.setdefault((each.worker, self._loads_plug_ins(each)), []).append(request)

        def answered(request: Request, reply: Reply) -> None:
            self._take(asked[id(request)][0], reply)

        def refused(request: Request, error: AtlasError) -> None:
            self._errors[error.module if isinstance(error, UserImportError) else asked[id(request)][0].key] = error

        def noted(request: Request, news: Noted) -> None:
            if journal := asked[id(request)][1]:
                journal.add(news)

        try:
            if batches:
                self.pool.answer_all(
                    {key: _by_process(each) for key, each in batches.items()}, answered, refused, noted
                )
        finally:
            for journal in filter(None, (journal for _, journal in asked.values())):
                journal.save()

    def _journal(self, wanted: Wanted) -> Journal | None:
        """Return the journal that all requests for this record share, whichever calls they ask about."""
        key = self._cache_key(Wanted(wanted.part, replace(wanted.request, only=(), options="journal")))
        if not (key and issubclass(wanted.part.record, Survey)):
            return None
        return Journal(self.cache, key, self._installed.provenance(wanted.packages), self._earlier(wanted))

    def _take(self, wanted: Wanted, reply: Reply) -> None:
        record = msgspec.json.decode(reply.data, type=wanted.part.record)
        environment = self._installed.provenance(wanted.packages)
        record = record.observed_in(environment) if isinstance(record, Survey) else record
        self._keep(wanted, held := StoredPart(wanted.part, wanted.request.name, record, environment))
        if key := self._cache_key(wanted):
            self.cache.store(key, held)

    def _keep(self, wanted: Wanted, held: StoredPart | None) -> None:
        if held:
            self._held[wanted.key] = held

    def _raise_earlier_error(self, wanted: Wanted) -> None:
        for cause in (wanted.key, *sorted(wanted.request.project.modules)):
            if cause in self._errors:
                raise self._errors[cause]


def _by_process(batch: Sequence[Request]) -> list[Request]:
    """Bring the requests of each process together, and otherwise keep their order."""
    processes = [each.process for each in batch]
    return sorted(batch, key=lambda each: processes.index(each.process))
