"""The changes between two releases that matter to one backend."""

from torch_atlas.core.names import operator_of
from torch_atlas.features.history.changes import Change, changes_between
from torch_atlas.features.history.records import Release
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.op_sets.resolving import overloads_for
from torch_atlas.features.operators.speller import Speller


class Upgrade:
    def __init__(self, old: Release, new: Release, op_set: OpSet) -> None:
        self.old, self.new = old, new
        speller = Speller(sorted(old.overloads.keys() | new.overloads.keys()))
        named = {entry.text: overloads_for(entry, speller) for entry in op_set.entries}
        self.unrecognised = [text for text, names in named.items() if not names]
        listed = {name for names in named.values() for name in names}
        self._native = listed | {name for each in listed for name in self._functional_forms(each)}
        #: The overloads that the backend lacks and now needs, each with those that lead to it.
        self.to_add: dict[str, list[str]] = {}
        self.changes = [change for change in changes_between(old, new) if self._matters(change)]

    def _functional_forms(self, name: str) -> list[str]:
        """Of an out= overload. Stored releases keep no siblings, so they are found by their arguments."""
        facts = self.new.overloads.get(name) or self.old.overloads[name]
        arguments = _arguments(facts.schema)
        if "*" not in arguments or not any("!" in each for each in arguments[arguments.index("*") :]):
            return []
        wanted = [each for each in arguments if "!" not in each and each != "*"]
        candidates = (other for other in self.new.overloads if operator_of(other) == operator_of(name))
        return [
            other
            for other in candidates
            if [each for each in _arguments(self.new.overloads[other].schema) if each != "*"] == wanted
        ]

    def _matters(self, change: Change) -> bool:
        needed = self._needed_after(change)
        for name in needed:
            self.to_add.setdefault(name, []).append(change.name)
        touches_native = change.name in self._native and change.subject in (
            "exists",
            "schema",
            "core",
            "export",
            "table:export",
        )
        return bool(needed) or (touches_native and not (change.subject == "table:export" and change.old and change.new))

    def _needed_after(self, change: Change) -> list[str]:
        if change.subject == "export" and isinstance(change.old, tuple) and isinstance(change.new, tuple):
            # What could not run before is no worse off.
            return sorted(set(change.new) - self._native) if self._native.issuperset(change.old) else []
        joins_core = change.subject in ("core", "exists") and change.new and self.new.overloads[change.name].core
        return [change.name] if joins_core and change.name not in self._native else []


def _arguments(schema: str) -> list[str]:
    return schema.partition("(")[2].rpartition(") ->")[0].split(", ")
