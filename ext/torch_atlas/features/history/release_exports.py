"""The export results of a release. Only equal inputs can be compared, so every release gets the same ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.facts import Facts
from torch_atlas.features.coverage.exports import exported_by_default
from torch_atlas.features.export.parts import EXPORTS_ALONE, TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.history.stored import stored_releases
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen
from torch_atlas.store.recorded import recorded_path
from torch_atlas.store.snapshot import StoredFacts


def release_exports(facts: Facts, overloads: Collection[str]) -> dict[str, dict[str, Seen[Export]]]:
    """Return the exports that succeeded, by overload and then by call id."""
    has_own_code = facts.project.imports or facts.project.tables or facts.project.examples
    if has_own_code or isinstance(facts, StoredFacts) or _is_reference(facts.build.version):
        results = _in_traces(facts.get(TRACES), overloads)
    else:
        results = _on_stored_inputs(facts, overloads)
    found: dict[str, dict[str, Seen[Export]]] = defaultdict(dict)
    for call, each in results:
        if not each.error:
            found[call.target][call.id] = Seen(
                call.plain, Export("runs", operators=each.operators, applied=each.applied)
            )
    return found


def _is_reference(version: str) -> bool:
    """Say whether the site's own examples are those of this torch."""
    return recorded_path(TRACES, "", version).exists()


def _in_traces(traces: Traces, overloads: Iterable[str]) -> list[Seen[Export]]:
    return [each for name in overloads for each in traces.exports(name)]


def _on_stored_inputs(facts: Facts, overloads: Collection[str]) -> list[Seen[Export]]:
    stored: dict[str, list[Call]] = {}
    for release in sorted(stored_releases(), key=lambda each: not _is_reference(each.version)):
        for name, each in release.overloads.items():
            stored[name] = stored.get(name) or [call for call, _ in each.exports.values()]
    calls = [call for name in overloads for call in stored.get(name, ())]
    new = [name for name in overloads if name not in stored]
    own_examples = _in_traces(facts.get(EXPORTS_ALONE, only=new), new) if new else []
    return [*exported_by_default(Catalog(facts), calls), *own_examples]
