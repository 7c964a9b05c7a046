"""Finds a part in the recorded data or the cache, and has the worker extract those that are in neither.

Nobody can know what the user's code depends on, so a part that it has a share in is never cached.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import Answer, OnProgress
from torch_atlas.core.part import BUILD, Part
from torch_atlas.core.request import Request
from torch_atlas.store.cache import Cache
from torch_atlas.store.envelope import Held
from torch_atlas.store.installed import Installed
from torch_atlas.store.pool import Pool
from torch_atlas.store.recorded import find_recorded


class Wanted(NamedTuple):
    part: Part[Any]
    request: Request

    @property
    def key(self) -> bytes:
        return msgspec.json.encode(self.request)

    @property
    def packages(self) -> tuple[str, ...]:
        return (*self.part.packages, *self.part.requires(self.request.name))

    @property
    def worker(self) -> bytes:
        """Equal for those that one worker may extract, itself or in its forks."""
        return msgspec.json.encode([self.request.loader or self.request.process, self.request.project])


class Store:
    def __init__(self, cache: Cache, progress: OnProgress | None = None, *, fresh: bool | str = False) -> None:
        """``fresh`` passes over the recorded data: all of it, or the part of that name."""
        self.cache, self.pool, self._fresh = cache, Pool(progress), fresh
        self._installed = Installed()
        self._held: dict[bytes, Held] = {}
        #: What failed once is not tried again: by request, and by the user's module that could not be imported.
        self._errors: dict[bytes | str, AtlasError] = {}

    @property
    def held(self) -> list[Held]:
        """All that was asked for so far."""
        return list(self._held.values())

    def recorded(self, wanted: Wanted) -> Held | None:
        if wanted.key not in self._held and not (self._fresh in (True, wanted.part.name) and self._can_extract(wanted)):
            self._keep(wanted, find_recorded(*wanted, self._installed.torch))
        held = self._held.get(wanted.key)
        return held if held and held.provenance and held.provenance.recorded else None

    def _can_extract(self, wanted: Wanted) -> bool:
        return all(map(self._installed.version, wanted.part.requires(wanted.request.name)))

    def is_ready(self, wanted: Wanted) -> bool:
        # The recorded data comes first, so that a site does not depend on what happens to be in the cache.
        if wanted.key not in self._held and not self.recorded(wanted) and (key := self._cache_key(wanted)):
            self._keep(wanted, self.cache.load(key, wanted.part, wanted.request.name))
        return wanted.key in self._held

    def _cache_key(self, wanted: Wanted) -> str:
        """Return an empty key where the user's modules, or a device plug-in, run in the worker."""
        if wanted.request.project.modules or self._loads_plug_ins(wanted):
            return ""
        return digest(self._installed.digest(wanted.packages).encode() + wanted.key)

    def _loads_plug_ins(self, wanted: Wanted) -> bool:
        return bool(self._installed.plug_ins) and not wanted.request.torch_alone

    def get(self, wanted: Wanted) -> Held:
        self.prepare([wanted])
        return self._held[wanted.key]

    def prepare(self, wanted: Iterable[Wanted]) -> None:
        """Extract what is not ready, side by side."""
        missing = [each for each in {each.key: each for each in wanted}.values() if not self.is_ready(each)]
        self._extract(missing, self._keep_and_cache)

    def remembered(self, wanted: Wanted) -> Held | None:
        return self._held[wanted.key] if self.is_ready(wanted) else None

    def extend(self, wanted: Wanted, add: Callable[[Any], Any]) -> Any:
        """See Facts.extend."""
        records: list[Any] = []
        self._extract([wanted], lambda _, record: records.append(record))
        self._keep_and_cache(Wanted(wanted.part, replace(wanted.request, options="")), add(records[0]))
        return records[0]

    def _keep(self, wanted: Wanted, held: Held | None) -> None:
        if held:
            self._held[wanted.key] = held

    def _keep_and_cache(self, wanted: Wanted, record: Any) -> None:
        held = Held(wanted.part, wanted.request.name, record, self._installed.provenance(wanted.packages))
        self._keep(wanted, held)
        if key := self._cache_key(wanted):
            self.cache.store(key, held)

    def _raise_earlier_error(self, wanted: Wanted) -> None:
        for cause in (wanted.key, *sorted(wanted.request.project.modules)):
            if cause in self._errors:
                raise self._errors[cause]

    def _extract(self, wanted: Sequence[Wanted], take: Callable[[Wanted, Any], None]) -> None:
        if not wanted:
            return
        parts = {each.request.part: each.part for each in wanted}
        batches: dict[Hashable, list[Request]] = {}
        # The build goes ahead of whatever else is extracted, in the same process.
        for each in sorted(wanted, key=lambda each: each.part is BUILD):
            self._raise_earlier_error(each)
            if each.part is BUILD and batches:
                next(iter(batches.values())).insert(0, each.request)
            else:
                batches.setdefault((each.worker, self._loads_plug_ins(each)), []).append(each.request)

        def answered(request: Request, answer: Answer) -> None:
            part = parts[request.part]
            take(Wanted(part, request), msgspec.json.decode(answer.data, type=part.record))

        def refused(request: Request, error: AtlasError) -> None:
            cause = error.module if isinstance(error, UserImportError) else Wanted(parts[request.part], request).key
            self._errors[cause] = error

        self.pool.answer_all({key: _by_process(batch) for key, batch in batches.items()}, answered, refused)


def _by_process(batch: Sequence[Request]) -> list[Request]:
    """Bring the requests of each process together, and otherwise keep their order."""
    processes = [each.process for each in batch]
    return sorted(batch, key=lambda each: processes.index(each.process))
