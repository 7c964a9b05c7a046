"""The facts about one torch release that are worth comparing with another."""

from torch_atlas.core.build import Build
from torch_atlas.core.record import Record
from torch_atlas.features.coverage.records import ExampleCall
from torch_atlas.features.operators.records import Location

_DYNAMIC = " with dynamic shapes"


def example_key(call: ExampleCall) -> str:
    return call.inputs + _DYNAMIC * call.dynamic


def example_call(overload: str, key: str) -> ExampleCall:
    return ExampleCall(overload, key.removesuffix(_DYNAMIC), key.endswith(_DYNAMIC))


class OverloadFacts(Record, frozen=True):
    schema: str = ""
    tags: tuple[str, ...] = ()
    #: A digest of the code of its entry in each table; empty for an entry with no Python source.
    tables: dict[str, str] = {}
    #: For each example, by ``example_key``, the operators that default export left, joined by spaces.
    exports: dict[str, str] = {}
    #: For the same inputs, the entries that it applied, if any.
    applied: dict[str, str] = {}

    @property
    def core(self) -> bool:
        return "core" in self.tags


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
