"""The export results of a release. Only equal inputs can be compared, so every release gets the same ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.facts import Facts
from torch_atlas.features.coverage.exports import call_of, exported_by_default
from torch_atlas.features.coverage.records import TableExport
from torch_atlas.features.decompositions.parts import EXPORTS_ALONE, TRACES
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.history.records import example_call
from torch_atlas.features.history.stored import stored_releases
from torch_atlas.store.recorded import recorded_path
from torch_atlas.store.snapshot import StoredFacts


def release_exports(facts: Facts, overloads: Collection[str]) -> dict[str, list[TableExport]]:
    """For each overload, the exports that succeeded."""
    has_own_code = facts.project.imports or facts.project.tables or facts.project.examples
    if has_own_code or isinstance(facts, StoredFacts) or _is_reference(facts.build.version):
        results = _in_traces(facts.get(TRACES), overloads)
    else:
        results = _on_stored_inputs(facts, overloads)
    found = defaultdict(list)
    for each in results:
        if not each.error:
            found[each.call.overload].append(each)
    return found


def _is_reference(version: str) -> bool:
    """Whether the site's own examples are those of this torch."""
    return recorded_path(TRACES, "", version).exists()


def _in_traces(traces: Traces, overloads: Iterable[str]) -> list[TableExport]:
    return [
        TableExport(call_of(name, each), each.operators, each.error, each.applied or ())
        for name in overloads
        for each in traces.exports(name)
    ]


def _on_stored_inputs(facts: Facts, overloads: Collection[str]) -> list[TableExport]:
    inputs: dict[str, Collection[str]] = {}
    for release in sorted(stored_releases(), key=lambda each: not _is_reference(each.version)):
        inputs |= {name: each.exports for name, each in release.overloads.items() if not inputs.get(name)}
    calls = [example_call(name, key) for name in overloads for key in inputs.get(name, ())]
    new = [name for name in overloads if name not in inputs]
    own_examples = _in_traces(facts.get(EXPORTS_ALONE, only=new), new) if new else []
    return [*exported_by_default(Catalog(facts), calls), *own_examples]
