"""The facts about the installed torch and the user's project."""

import functools
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from torch_atlas.core.digests import digest
from torch_atlas.core.environment import Environment
from torch_atlas.core.facts import Facts
from torch_atlas.core.part import BUILD, Only, Part
from torch_atlas.core.project import Project
from torch_atlas.store.store import Store, Wanted

R = TypeVar("R")


class LiveFacts(Facts):
    def __init__(self, parts: Sequence[Part[Any]], project: Project, store: Store, *, is_exact: bool = False) -> None:
        """Where this torch has no recordings, those of the nearest release stand in, unless ``is_exact``."""
        super().__init__(parts, project)
        self._store, self._is_exact = store, is_exact
        self._prepared: list[Wanted] = []

    @functools.cached_property
    def exact(self) -> "LiveFacts":
        return self if self._is_exact else LiveFacts(self.parts, self.project, self._store, is_exact=True)

    def prepare(self, overloads: Only) -> None:
        missing: list[Wanted] = []

        def note(part: Part[R], project: Project, only: Only) -> R:
            missing.append(self._enough_for(part, "", project, only))
            return part.record()

        # Only a part's own function knows which extractions it is put together from.
        for part in self.parts:
            if part.assemble:
                part.assemble(self, functools.partial(note, part), overloads)
        self._store.prepare(missing)
        self._prepared += (each for each in missing if each.request.only)

    def prepare_all(self) -> None:
        """Extract every part, side by side."""
        # The quick ones go first, so that a mistake in the user's settings stops the build in seconds.
        self.read_files()
        by_speed = sorted(self.parts, key=lambda part: part.recorded)
        self._store.prepare(wanted for part in by_speed if not part.needs for wanted in self._all_of(part))
        self._store.prepare(self._supplied(wanted) for part in by_speed if part.needs for wanted in self._all_of(part))
        self.prepare(None)

    def digest(self) -> str:
        """Return a digest of every part, extracting whatever is not ready."""
        self.prepare_all()
        records = (
            (self.get(part, name), self.recording(part, name)) for part in self.parts for name in self.names(part)
        )
        return digest(" ".join(digest(msgspec.json.encode(each)) for each in records).encode())

    def provenance(self, part: Part[Any], name: str = "") -> Environment | None:
        if not self._is_extracted(part, name):
            return None
        return self._store.get(self._supplied(self._wanted(part, name))).provenance

    def recording(self, part: Part[Any], name: str = "") -> Environment | None:
        held = self._store.recorded(self._wanted(part, name)) if part.recorded else None
        return held.provenance if held else None

    def is_ready(self, part: Part[Any], name: str = "") -> bool:
        return self._store.is_ready(self._wanted(part, name))

    def ask(self, part: Part[R], project: Project, options: str) -> R:
        record: R = self._store.get(Wanted(part, part.request("", project, options))).record
        return record

    def _names(self, part: Part[Any]) -> Sequence[str]:
        return (*part.names.builtin, *self.project.own(part.names.field)) if part.names else ()

    def _wanted(self, part: Part[Any], name: str) -> Wanted:
        return Wanted(part, part.request(name, part.settings(self.project, name)), not self._is_exact)

    def _supplied(self, wanted: Wanted) -> Wanted:
        """Add to a request what it needs of other parts, so that it is extracted again when that changes."""
        part, request, _ = wanted
        if not part.needs or self._store.recorded(wanted):
            return wanted
        return Wanted(part, replace(request, options=part.needs(self, request.only or None)))

    def _all_of(self, part: Part[Any]) -> list[Wanted]:
        return [self._wanted(part, name) for name in self.names(part) if self._is_extracted(part, name)]

    def _is_extracted(self, part: Part[Any], name: str) -> bool:
        return bool(part.extractor) and name not in self._files(part)

    def _fetch(self, part: Part[R], name: str, only: Only) -> R:
        def extracted(project: Project, only: Only) -> R:
            wanted = self._supplied(self._enough_for(part, name, project, only))
            if not self._store.is_ready(wanted):
                self._store.prepare([self._wanted(BUILD, ""), *self._companions(wanted), wanted])
            record: R = self._store.get(wanted).record
            return record

        if part.assemble:
            return part.assemble(self, extracted, only)
        return extracted(part.settings(self.project, name), only)

    def _enough_for(self, part: Part[Any], name: str, project: Project, only: Only) -> Wanted:
        """Choose what to ask the store for: a record that is at hand and holds ``only``, or else just those."""
        whole = Wanted(part, part.request(name, project), not self._is_exact)
        if only is None or self._store.is_ready(whole):
            return whole
        for each in self._prepared:
            if replace(each.request, only=()) == whole.request and set(only) <= set(each.request.only):
                return each
        return Wanted(part, replace(whole.request, only=tuple(sorted(only))))

    def _companions(self, wanted: Wanted) -> list[Wanted]:
        """List the other quick parts of a quick part's worker, where they cost next to nothing."""
        quick = (part for part in self.parts if not (part.recorded or part.needs or wanted.part.recorded))
        return [each for part in quick for each in self._all_of(part) if each.worker == wanted.worker]
