"""The whole reference: every page, the files beside them, and what the lookup says about each object."""

from collections.abc import Iterator

import msgspec

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import Page, counted
from torch_atlas.features.benchmarks import pages as benchmarks
from torch_atlas.features.coverage import pages as coverage
from torch_atlas.features.decompositions import pages as decompositions
from torch_atlas.features.export import pages as trace_pages
from torch_atlas.features.export import verdicts
from torch_atlas.features.guide import pages as guide
from torch_atlas.features.history import pages as changes
from torch_atlas.features.operator_pages import lists as operator_lists
from torch_atlas.features.operator_pages import pages as operator_pages
from torch_atlas.features.quantization import backends, engines, matrix, pattern_pages, registries

_NAVIGATION = (
    "guide",
    "operators",
    "tables",
    "backends",
    "matrix",
    "registries",
    "engines",
    "op-sets",
    "changes",
    "legend",
    "formats",
)


def navigation_rank(path: str) -> int:
    """Siblings that have no rank of their own keep the order in which they are made."""
    return _NAVIGATION.index(path) if path in _NAVIGATION else len(_NAVIGATION)


def pages(catalog: Catalog) -> Iterator[Page]:
    for module in (guide, operator_lists, decompositions, trace_pages, backends, registries, coverage, changes):
        yield from module.pages(catalog)
    yield from (matrix.page(catalog), engines.page(catalog), benchmarks.page(catalog))
    yield from pattern_pages.pages(catalog)
    yield from operator_pages.pages(catalog)


def files(catalog: Catalog) -> dict[str, str]:
    """Content by path below ``_atlas``."""
    traces = catalog.facts.traces()
    return {
        operator_pages.json_path(name): msgspec.json.encode(
            verdicts.operator_record(catalog, name, overloads, traces)
        ).decode()
        for name, overloads in catalog.operators.items()
    }


def lookup_verdicts(catalog: Catalog) -> dict[str, str]:
    """By kind and name, joined with a space."""
    facts, traces = catalog.facts, catalog.facts.traces()
    found = {
        f"op {name}": f"not in torch {facts.build.release}"
        for operator, names in catalog.elsewhere.items()
        for name in (operator, *names)
    }
    for name, overloads in catalog.operators.items():
        lines = {each.name: verdicts.one_line(catalog, each, traces) for each in overloads}
        found |= {f"op {key}": line for key, line in lines.items()}
        # An operator is best known by its core overload, if it has one.
        main = next((each for each in overloads if each.core), overloads[0]).name
        found[f"op {name}"] = lines[main] if len(overloads) == 1 else f"{main.rpartition('.')[2]}: {lines[main]}"
    found |= {f"pattern {name}": pattern_pages.one_line(catalog, name) for name in catalog.patterns.all}
    found |= {f"backend {name}": counted(len(facts.backend(name).patterns), "pattern") for name in facts.backend_names}
    found |= {
        f"table {name}": counted(len(facts.table(name).entries), "entry", "entries") for name in facts.table_names
    }
    found |= {
        f"registry {each.name}": counted(len(each.rows), "entry", "entries") for each in facts.registries.registries
    }
    return found | {f"engine {each.name}": engines.one_line(facts.build, each) for each in facts.build.engines}
