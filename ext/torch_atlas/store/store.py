"""Finds a part in the recorded data or the cache, and has the worker extract those that are in neither."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from torch_atlas.core.errors import AtlasError, UserImportError
from torch_atlas.core.events import Answer, OnProgress
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.part import BUILD, Part
from torch_atlas.core.request import Request
from torch_atlas.store.cache import Cache
from torch_atlas.store.envelope import Held
from torch_atlas.store.installed import Installed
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
        self.cache, self._progress, self._fresh = cache, progress, fresh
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
        if wanted.key not in self._held and not self.recorded(wanted):
            self._keep(wanted, self.cache.load(*wanted, self._installed.provenance(wanted.packages)))
        return wanted.key in self._held

    def get(self, wanted: Wanted) -> Held:
        self.prepare([wanted])
        return self._held[wanted.key]

    def prepare(self, wanted: Iterable[Wanted]) -> None:
        """Extract what is not ready, side by side."""
        batches: dict[bytes, list[Wanted]] = {}
        ahead: list[Wanted] = []
        for each in {each.key: each for each in wanted}.values():
            if not self.is_ready(each):
                self._raise_earlier_error(each)
                (ahead if each.part is BUILD else batches.setdefault(each.worker, [])).append(each)
        first, *rest = [sorted(batch, key=_by_process(batch)) for batch in batches.values()] or [[]]
        if ahead or first:
            self._extract([ahead + first, *rest])

    def remembered(self, wanted: Wanted) -> Held | None:
        return self._held[wanted.key] if self.is_ready(wanted) else None

    def extend(self, wanted: Wanted, add: Callable[[Any], Any]) -> Any:
        """See Facts.extend."""
        from torch_atlas.store.child import Child

        part, request = wanted
        self._raise_earlier_error(wanted)
        with Child([request]) as child:
            [answer] = child.answers(self._progress)
        record = msgspec.json.decode(answer.data, type=part.record)
        whole = Wanted(part, part.request("", request.project))
        self._keep(whole, held := Held(part, "", add(record), self._installed.provenance(part.packages)))
        ours = answer.files and {
            path: each for path, each in answer.files.items() if Path(path).is_relative_to(PACKAGE)
        }
        self.cache.store(held, whole.request, Answer(answer.data, ours))
        return record

    def _keep(self, wanted: Wanted, held: Held | None) -> None:
        if held:
            self._held[wanted.key] = held

    def _raise_earlier_error(self, wanted: Wanted) -> None:
        for cause in (wanted.key, *sorted(wanted.request.project.modules)):
            if cause in self._errors:
                raise self._errors[cause]

    def _extract(self, batches: Sequence[Sequence[Wanted]]) -> None:
        # Imported here because a warm cache answers faster than it loads.
        from torch_atlas.store.pool import answer_all

        parts = {each.request.part: each.part for batch in batches for each in batch}

        def answered(request: Request, answer: Answer) -> None:
            part = parts[request.part]
            record = msgspec.json.decode(answer.data, type=part.record)
            held = Held(part, request.name, record, self._installed.provenance(Wanted(part, request).packages))
            self._keep(Wanted(part, request), held)
            self.cache.store(held, request, answer)

        def refused(request: Request, error: AtlasError) -> None:
            cause = error.module if isinstance(error, UserImportError) else Wanted(parts[request.part], request).key
            self._errors[cause] = error

        answer_all([[each.request for each in batch] for batch in batches], answered, refused, self._progress)


def _by_process(batch: Sequence[Wanted]) -> Callable[[Wanted], int]:
    """Make a sort key that brings the requests of each process together, and otherwise keeps their order."""
    processes = [each.request.process for each in batch]
    return lambda each: processes.index(each.request.process)
