"""What each directive shows inside a hand-written page."""

from pathlib import Path

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import Kind
from torch_atlas.document.elements import Block, Section, Target
from torch_atlas.features.benchmarks import pages as benchmarks
from torch_atlas.features.coverage import pages as coverage
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.decompositions import pages as decompositions
from torch_atlas.features.guide import pages as guide
from torch_atlas.features.history import pages as changes
from torch_atlas.features.history.changes import changes_between
from torch_atlas.features.history.release_facts import release_named, release_of
from torch_atlas.features.operator_pages import pages as operator_pages
from torch_atlas.features.operators.speller import speller_of
from torch_atlas.features.quantization import backends, engines, matrix, registries
from torch_atlas.sphinxext.selection import Call, chosen_rows, selected, words

#: These name their versions themselves.
NEEDS_NO_TORCH = ("changes", "overview")


class Embedder:
    """Rows are chosen before anything is traced or probed, so a directive pays only for what it shows."""

    def __init__(self, catalog: Catalog, folder: Path) -> None:
        self._catalog, self._facts, self._folder = catalog, catalog.facts, folder

    def blocks(self, call: Call) -> tuple[Block, ...]:
        return selected(self._whole(call), call)

    def _whole(self, call: Call) -> tuple[Block, ...]:
        catalog, facts = self._catalog, self._facts
        name = call.arguments[0] if call.arguments else ""
        match call.name:
            case "backend-config":
                backend = facts.backend(name)
                only = None if backend.absent else chosen_rows(call.rows, (each.name for each in backend.patterns))
                return _about("backend", name, backends.blocks(catalog, name, observed=call.observed, only=only))
            case "backend-matrix":
                columns = [word.lower() for word in words(call.columns)]
                shown = [each for each in facts.backend_names if each.lower() in columns] or None
                return matrix.blocks(
                    catalog,
                    observed=call.observed,
                    only=chosen_rows(call.rows, catalog.patterns.configs),
                    backends=shown,
                )
            case "patterns":
                return registries.match_blocks(catalog, name)
            case "decompositions":
                table = facts.table(name)
                only = None if table.absent else chosen_rows(call.rows, (each.overload for each in table.entries))
                return _about("table", name, decompositions.blocks(catalog, name, observed=call.observed, only=only))
            case "operator":
                name = catalog.derived(speller_of).canonical(name) or name
                content = operator_pages.blocks(catalog, name)
                return _about("op", name, content) if name in catalog.operators else content
            case "engines":
                return engines.blocks(catalog)
            case "benchmarks":
                return benchmarks.blocks(catalog.benchmarks, facts.build.version)
            case "coverage":
                return coverage.blocks(Coverage(catalog, facts.op_set(name), call.table or coverage.DEFAULT_TABLE))
            case "changes":
                old, new = (
                    release_named(side, lambda: release_of(facts, facts.traces()), self._folder)
                    for side in call.arguments
                )
                return changes.blocks(old, new, changes_between(old, new))
        return guide.overview(catalog)


def _about(kind: Kind, name: str, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    return (Section(name, blocks, Target(kind, name)),)
