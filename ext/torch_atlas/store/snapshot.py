"""All the facts about one torch in one file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from torch_atlas.core.environment import Environment
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.part import Only, Part
from torch_atlas.core.project import Project
from torch_atlas.store.formats import Envelope, StoredPart, envelope_format, names_in, packed, unpacked
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.recorded import all_recordings

R = TypeVar("R")


def snapshot_of(facts: LiveFacts) -> Envelope:
    (facts := facts.exact).prepare_all()
    pairs = ((part, name) for part in facts.parts for name in facts.names(part))
    return packed(facts.parts, (StoredPart(*pair, facts.get(*pair), facts.provenance(*pair)) for pair in pairs))


class StoredFacts(Facts):
    """Reads a snapshot, which may be someone else's. Of the project only files count: nothing is imported."""

    def __init__(self, parts: Sequence[Part[Any]], snapshot: Envelope, project: Project | None = None) -> None:
        super().__init__(parts, project or Project())
        self._snapshot = snapshot
        #: All that was asked for so far.
        self.held: list[StoredPart] = []
        self._checked: dict[tuple[Part[Any], str], Any] = {}

    def provenance(self, part: Part[Any], name: str = "") -> Environment | None:
        return unpacked(self._snapshot, part, name).provenance if self.is_ready(part, name) else None

    def recording(self, part: Part[Any], name: str = "") -> Environment | None:
        provenance = self.provenance(part, name)
        return provenance if provenance and provenance.recorded else None

    def is_ready(self, part: Part[Any], name: str = "") -> bool:
        return hasattr(self._snapshot, part.name) and name in names_in(self._snapshot, part)

    def ask(self, part: Part[R], project: Project, options: str) -> R:
        return self.get(part)

    def _names(self, part: Part[Any]) -> Sequence[str]:
        # Parts that go by the same names, as the probes do by the backends', follow the first of them.
        stored = names_in(self._snapshot, next(each for each in self.parts if each.names is part.names))
        # Where no setting adds names, as to the runtimes, we can say nothing of one that is not ours.
        return [name for name in stored if not part.names or part.names.field or name in part.names.builtin]

    def _fetch(self, part: Part[R], name: str, only: Only) -> R:
        if not self.is_ready(part, name):
            command = envelope_format(*self.parts).command
            raise AtlasError(f"The snapshot has no {part.name} for {name}. Make it again with `{command}`.")
        self.held.append(held := unpacked(self._snapshot, part, name))
        if (part, name) not in self._checked:
            self._checked[part, name] = _checked(part, held.record)
        record: R = self._checked[part, name]
        return record


def _checked(part: Part[R], record: R) -> R:
    """Return the record with no code in it that we would not write. Most are our own recording, which needs no look."""
    if part.checked is None or record in all_recordings(part):
        return record
    return part.checked(record, all_recordings(part))


def read_snapshot(path: Path, parts: Sequence[Part[Any]], project: Project | None = None) -> StoredFacts:
    return StoredFacts(parts, envelope_format(*parts).read(path), project)
