"""Reduces all that is known about a torch to the facts that are the same in every build of its release."""

import ast
import functools
import json

from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.digests import digest
from torch_atlas.core.environment import version_of
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import namespace_of
from torch_atlas.features.coverage.exports import exported_by_default
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.history.records import OverloadFacts, Release
from torch_atlas.features.history.stored import stored_releases
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.observe.exports import Export
from torch_atlas.observe.report import Seen
from torch_atlas.store.recorded import recorded_files
from torch_atlas.store.snapshot import StoredFacts

#: Other namespaces come and go with the libraries that a build includes.
_IN_EVERY_BUILD = ("aten", "prims", "quantized", "quantized_decomposed")


def release_of(facts: Facts) -> Release:
    overloads = {
        each.name: OverloadFacts(each.schema, each.tags, {}, {})
        for each in facts.get(OPERATORS).overloads
        if each.from_project or namespace_of(each.name) in _IN_EVERY_BUILD
    }
    for call, each in _exports(facts.exact, sorted(overloads)):
        if not each.error:
            export = Export("runs", operators=each.operators, applied=each.applied)
            overloads[call.target].exports[call.id] = Seen(call.plain, export)
    places = set()
    for table in (facts.get(TABLES, name) for name in facts.names(TABLES)):
        for entry in (entry for entry in table.entries if entry.overload in overloads):
            source = table.source_of(entry)
            overloads[entry.overload].tables[table.name] = code = code_digest(source.code) if source else ""
            if source and (where := source.location):
                places.add((code, f"{where.path}:{where.first_line}-{where.last_line}"))
    backends = {
        backend.name: {
            each.name: tuple(sorted(dtypes.line for dtypes in each.dtype_configs)) for each in backend.patterns
        }
        for backend in (facts.get(BACKENDS, name) for name in facts.names(BACKENDS))
        if backend.patterns
    }
    return Release(version_of(facts.build.version), facts.build.commit, overloads, backends, dict(sorted(places)))


def _exports(facts: Facts, overloads: list[str]) -> list[Seen[Export]]:
    """Export these overloads on the stored releases' calls where that can be done, since only equal calls compare."""
    has_own_code = facts.project.imports or facts.project.own("tables") or facts.project.examples
    if has_own_code or isinstance(facts, StoredFacts):
        return _in_traces(facts.get(TRACES), overloads)
    if _is_reference(facts.build.version):
        return _with_earlier_calls(facts, overloads)
    stored: dict[str, list[Call]] = {}
    for release in sorted(stored_releases(), key=lambda each: not _is_reference(each.version)):
        for name, each in release.overloads.items():
            stored[name] = stored.get(name) or [call for call, _ in each.exports.values()]
    calls = [call for name in overloads for call in stored.get(name, ())]
    new = [name for name in overloads if name not in stored]
    return [*exported_by_default(Catalog(facts), calls), *_in_traces(facts.get(TRACES, only=new), new)]


def _with_earlier_calls(facts: Facts, overloads: list[str]) -> list[Seen[Export]]:
    """List the site's own exports, and add those of the calls that it had when the other releases were stored."""
    own = _in_traces(facts.get(TRACES), overloads)
    others = (each.overloads for each in stored_releases() if not _is_reference(each.version))
    stored = (each[name].exports for each in others for name in overloads if name in each)
    calls, known = {key: call for each in stored for key, (call, _) in each.items()}, {call.id for call, _ in own}
    return [*own, *exported_by_default(Catalog(facts), [call for key, call in calls.items() if key not in known])]


def _is_reference(version: str) -> bool:
    """Say whether this is the oldest recorded release, on whose calls the others are compared."""
    return version_of(version) in list(recorded_files(TRACES))[:1]


def _in_traces(traces: Traces, overloads: list[str]) -> list[Seen[Export]]:
    return [each for name in overloads for each in traces.exports(name)]


@functools.cache
def code_digest(code: str) -> str:
    """Digest a function without its comments, formatting, docstrings, type annotations and own decorators."""
    try:
        # A multi-line string can keep a nested function from being dedented.
        tree = ast.parse(f"if 1:\n{code}" if code[:1].isspace() else code)
    except (SyntaxError, ValueError):
        return digest("".join(code.split()).encode(errors="replace"))[:8]
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    if functions:
        functions[0].decorator_list = []
    return digest(json.dumps(_shape(tree)).encode())[:8]


def _shape(node: object) -> object:
    """Turn a syntax tree into plain data. The output of ast.dump would differ between Python versions."""
    if isinstance(node, list):
        return [_shape(item) for item in node if not _says_nothing(item)]
    if isinstance(node, ast.AnnAssign):
        return _shape(ast.Assign([node.target], node.value)) if node.value else None
    if not isinstance(node, ast.AST):
        return repr(node)
    kept = ((name, value) for name, value in ast.iter_fields(node) if name not in ("annotation", "returns", "kind"))
    return [type(node).__name__, {name: _shape(value) for name, value in kept if value is not None and value != []}]


def _says_nothing(node: object) -> bool:
    bare_annotation = isinstance(node, ast.AnnAssign) and node.value is None
    return bare_annotation or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
