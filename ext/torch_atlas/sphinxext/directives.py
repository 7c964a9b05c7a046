"""The directives, and the check for documents whose directives would now show something else."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.machine import digest
from torch_atlas.document.elements import Block
from torch_atlas.sphinxext.doctree import atlas_blocks, provenance
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.outputs import reading_was_cut_short
from torch_atlas.sphinxext.reporting import warn
from torch_atlas.sphinxext.selection import Call, without_ids
from torch_atlas.sphinxext.session import session_of


def _evaluate(env: BuildEnvironment, call: Call) -> tuple[tuple[Block, ...], str]:
    """The blocks, or why there are none."""
    # Imported here so that a project with no directive does not load the views.
    from torch_atlas.sphinxext.embedded import NEEDS_NO_TORCH, Embedder

    session = session_of(env)
    try:
        blocks = Embedder(session.catalog, Path(session.app.confdir)).blocks(call)
        footer = () if call.name in NEEDS_NO_TORCH else (provenance(session.facts.build.description),)
    except AtlasError as error:
        return (), str(error)
    return (*blocks, *footer), ""


class AtlasDirective(SphinxDirective):
    kind: ClassVar[str]

    def run(self) -> list[nodes.Node]:
        options = self.options
        call = Call(
            self.kind,
            tuple(self.arguments),
            options.get("rows", ""),
            options.get("columns", ""),
            "observed" in options,
            options.get("table", ""),
        )
        blocks, error = result = _evaluate(self.env, call)
        shown = digest(msgspec.json.encode(result))
        domain, docname = domain_of(self.env), self.env.docname
        document = domain.document(docname)
        document.calls.append((call, shown))
        if error:
            warn(f"atlas:{self.kind}: {error}", "directive", self.get_location())
            return []
        blocks = without_ids(blocks, {place.anchor for place in document.objects.values()})
        domain.note_blocks(docname, blocks, shown)
        node = atlas_blocks.holding(blocks, docname)
        self.set_source_info(node)
        return [node]


def _directive(kind: str, arguments: int, **options: Callable[[Any], Any]) -> type[AtlasDirective]:
    spec = {"rows": directives.unchanged_required, "columns": directives.unchanged_required, **options}
    return type(
        f"Atlas_{kind}", (AtlasDirective,), {"kind": kind, "required_arguments": arguments, "option_spec": spec}
    )


DIRECTIVES = {
    each.kind: each
    for each in (
        _directive("backend-config", 1, observed=directives.flag),
        _directive("backend-matrix", 0, observed=directives.flag),
        _directive("patterns", 1),
        _directive("decompositions", 1, observed=directives.flag),
        _directive("operator", 1),
        _directive("engines", 0),
        _directive("benchmarks", 0),
        _directive("coverage", 1, table=directives.unchanged_required),
        _directive("changes", 2),
        _directive("overview", 0),
    )
}


def outdated_documents(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    """Sphinx cannot know that torch, or a user's registry, has changed."""
    with_calls = {name: each.calls for name, each in domain_of(app.env).documents.items() if each.calls}
    # A build that was killed may have saved a doctree that the environment knows nothing of.
    doubtful = bool(with_calls) and reading_was_cut_short(app)
    return [
        docname
        for docname, calls in with_calls.items()
        if docname not in changed | removed
        and (doubtful or any(digest(msgspec.json.encode(_evaluate(app.env, call))) != shown for call, shown in calls))
    ]
