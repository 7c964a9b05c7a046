"""The facts about one torch release that are worth comparing with another."""

from torch_atlas.core.build import Build
from torch_atlas.core.record import Record
from torch_atlas.core.sources import Location
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen


class OverloadFacts(Record, frozen=True):
    schema: str = ""
    tags: tuple[str, ...] = ()
    #: A digest of the code of its entry in each table; empty for an entry with no Python source.
    tables: dict[str, str] = {}
    #: By call id, the default exports that succeeded, each with the operators left and the entries applied.
    exports: dict[str, Seen[Export]] = {}

    @property
    def core(self) -> bool:
        return "core" in self.tags

    @property
    def left_by_export(self) -> list[str]:
        return [name for _, each in self.exports.values() for name in each.operators]


class Release(Record, frozen=True):
    version: str
    commit: str = ""
    overloads: dict[str, OverloadFacts] = {}
    #: By backend and pattern, a line of text for each dtype config.
    backends: dict[str, dict[str, tuple[str, ...]]] = {}
    #: ``path:first-last`` by digest. Lines move in every release, so they are kept apart from the overloads.
    places: dict[str, str] = {}

    def location(self, overload: str, table: str) -> Location | None:
        path, _, lines = self.places.get(self.overloads[overload].tables.get(table, ""), "").rpartition(":")
        return Location(path, *map(int, lines.split("-"))) if path else None

    @property
    def build(self) -> Build:
        return Build(self.version, self.commit, "", "", "")

    @property
    def name(self) -> str:
        return self.build.release
