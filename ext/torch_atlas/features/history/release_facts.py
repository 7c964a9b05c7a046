"""Reduces all that is known about a torch to the facts that are the same in every build of its release."""

import ast
import functools
import json

from torch_atlas.core.digests import digest
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import namespace_of
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.history.records import OverloadFacts, Release
from torch_atlas.features.history.release_exports import release_exports
from torch_atlas.features.operators.parts import OPERATORS
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.quantization.fx.config_dump import dtype_line
from torch_atlas.features.quantization.patterns.parts import BACKENDS

#: Other namespaces come and go with the libraries that a build includes.
_IN_EVERY_BUILD = ("aten", "prims", "quantized", "quantized_decomposed")


def release_of(facts: Facts) -> Release:
    tracked = {each.name for each in facts.get(OPERATORS).overloads if is_tracked(each)}
    exports = release_exports(facts, sorted(tracked))
    entries: dict[str, dict[str, str]] = {}
    places = set()
    for table in (facts.get(TABLES, name) for name in facts.names(TABLES)):
        for entry in (entry for entry in table.entries if entry.overload in tracked):
            source = table.source_of(entry)
            entries.setdefault(entry.overload, {})[table.name] = code = code_digest(source.code) if source else ""
            if source and (where := source.location):
                places.add((code, f"{where.path}:{where.first_line}-{where.last_line}"))
    overloads = {
        each.name: OverloadFacts(
            each.schema,
            each.tags,
            entries.get(each.name, {}),
            exports[each.name],
        )
        for each in facts.get(OPERATORS).overloads
        if each.name in tracked
    }
    backends = {
        backend.name: {each.name: tuple(sorted(map(dtype_line, each.dtype_configs))) for each in backend.patterns}
        for backend in (facts.get(BACKENDS, name) for name in facts.names(BACKENDS))
        if backend.patterns
    }
    return Release(facts.build.version.partition("+")[0], facts.build.commit, overloads, backends, dict(sorted(places)))


def is_tracked(overload: Overload) -> bool:
    return overload.from_project or namespace_of(overload.name) in _IN_EVERY_BUILD


@functools.cache
def code_digest(code: str) -> str:
    """Blind to comments, formatting, docstrings, type annotations and the function's own decorators."""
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
    """Not ast.dump, whose output differs between Python versions."""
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
