"""Reduces all that is known about a torch to the facts that are the same in every build of its release."""

import ast
import functools
import json
import os
import re
from collections.abc import Sequence

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.digests import digest
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.facts import Facts
from torch_atlas.core.names import namespace_of
from torch_atlas.features.decompositions.parts import EXPORTS_ALONE, TABLES, TRACES
from torch_atlas.features.history.records import OverloadFacts, Release
from torch_atlas.features.history.stored import stored_release
from torch_atlas.features.operators.parts import OPERATORS
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.quantization.config_dump import dtype_line
from torch_atlas.features.quantization.parts import BACKENDS
from torch_atlas.store.snapshot import read_snapshot

#: Other namespaces come and go with the libraries that a build includes.
_IN_EVERY_BUILD = ("aten", "prims", "quantized", "quantized_decomposed")
#: All that ``torch.__version__`` may print, such as ``2.14.0a0+git1234567`` or ``2.14.0.dev20260101+cu128``.
_VERSION = re.compile(
    r"v?(?P<minor>\d+\.\d+)(?P<patch>(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?)(?P<build>\+[\w.-]+(?<!\.json))?"
)
_ONE_RECORD = "We hold one record for each minor release"


def release_of(facts: Facts) -> Release:
    has_own_code = facts.project.imports or facts.project.tables or facts.project.examples
    traces = facts.get(TRACES if has_own_code or facts.is_ready(TRACES) else EXPORTS_ALONE)
    tracked = {each.name for each in facts.get(OPERATORS).overloads if is_tracked(each)}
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
            {result.inputs: " ".join(result.operators) for result in traces.exports(each.name) if not result.error},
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


def release_named(side: str, catalog: Catalog) -> Release:
    """One side of a comparison: ``installed``, a release such as ``2.9`` or ``2.9.1+cpu``, or a snapshot file."""
    if version := _version_in(side, catalog):
        return stored_release(version["minor"])
    facts = catalog.facts
    return release_of(facts if side == "installed" else read_snapshot(catalog.folder / side, facts.parts))


def _version_in(side: str, catalog: Catalog) -> re.Match[str] | None:
    version = _VERSION.fullmatch(side)
    # A snapshot may well be named after its build.
    return None if version and version["build"] and os.path.isfile(catalog.folder / side) else version  # noqa: PTH113


def patch_notes(sides: Sequence[str], releases: Sequence[Release], catalog: Catalog) -> list[str]:
    """About each side that another patch stands for. Two patches of one release are refused: they would seem equal."""
    stored = [
        (version["minor"] + version["patch"] if version["patch"] else release.version, release)
        for side, release in zip(sides, releases, strict=True)
        if (version := _version_in(side, catalog))
    ]
    asked = dict(stored)
    if len(asked) > len({release.name for release in asked.values()}):
        raise AtlasError(
            f"{_ONE_RECORD}, here that of {releases[0].version}, so we cannot compare {' with '.join(asked)}. "
            "Run `torch-atlas snapshot -o FILE` with each of them, and compare the two files."
        )
    return [
        f"{_ONE_RECORD}: {release.version} stands for {version}."
        for version, release in asked.items()
        if version != release.version
    ]


def refuse_idle_flags(sides: Sequence[str], flags: Sequence[str]) -> None:
    """``flags`` are those given that say how to read the installed torch."""
    if flags and "installed" not in sides:
        raise AtlasError(
            f"{' and '.join(flags)} would change nothing, as neither side is `installed`. "
            f"Compare with `installed`, or drop {' and '.join(flags)}."
        )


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
