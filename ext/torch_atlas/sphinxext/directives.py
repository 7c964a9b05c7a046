"""This gives Sphinx the features' directives, and finds the documents in which one would now show something else."""

from typing import Any, ClassVar

import msgspec
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from torch_atlas.core.digests import digest, file_digest
from torch_atlas.core.directive import Directive, DirectiveCall
from torch_atlas.core.errors import AtlasError
from torch_atlas.document.elements import Block, inlines
from torch_atlas.feature_list import FEATURES
from torch_atlas.sphinxext.doctree import atlas_blocks
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.generated import footer
from torch_atlas.sphinxext.notes import ShownCall
from torch_atlas.sphinxext.outputs import reading_was_cut_short
from torch_atlas.sphinxext.reporting import warn
from torch_atlas.sphinxext.selection import selected, without_ids
from torch_atlas.sphinxext.sources import origin_of

DIRECTIVES = {each.name: each for feature in FEATURES for each in feature.directives}


def _evaluate(env: BuildEnvironment, call: DirectiveCall) -> tuple[tuple[Block, ...], str]:
    """Run a directive, and return its blocks or else the reason that it has none."""
    directive = DIRECTIVES[call.name]
    try:
        catalog = domain_of(env).sources.catalog
        blocks = selected(directive.blocks(catalog, call), call, every_table=directive.selects_in_every_table)
        if directive.names_its_torch:
            return blocks, ""
        return (*blocks, footer(origin_of(catalog.facts, directive.recordings(catalog.facts, call)))), ""
    except AtlasError as error:
        return (), str(error)


class AtlasDirective(SphinxDirective):
    kind: ClassVar[str]

    def run(self) -> list[nodes.Node]:
        options = {name: value or "" for name, value in self.options.items()}
        call = DirectiveCall(self.kind, tuple(self.arguments), options)
        blocks, error = result = _evaluate(self.env, call)
        shown = digest(msgspec.json.encode(result))
        docname = self.env.docname
        document = domain_of(self.env).document(docname)
        document.calls.append(ShownCall(call, shown, "" if error else _inputs(self.env, call)))
        if error:
            warn(f"atlas:{self.kind}: {error}", "directive", self.get_location())
            return []
        blocks = without_ids(blocks, {place.anchor for place in document.objects.values()})
        document.digest += shown
        document.add_blocks(docname, blocks)
        document.add_inlines(inlines(blocks))
        node = atlas_blocks.holding(blocks, docname)
        self.set_source_info(node)
        return [node]


def sphinx_class(directive: Directive) -> type[AtlasDirective]:
    spec: dict[str, Any] = dict.fromkeys(("rows", "columns", *directive.options), directives.unchanged_required)
    spec |= dict.fromkeys(directive.flags, directives.flag)
    members = {"kind": directive.name, "required_arguments": directive.arguments, "option_spec": spec}
    return type(f"Atlas_{directive.name}", (AtlasDirective,), members)


def outdated_documents(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    """List the documents whose directives changed with torch or a user's registry, unknown to Sphinx."""
    with_calls = {name: each.calls for name, each in domain_of(app.env).documents.items() if each.calls}
    # A build that was killed may have saved a doctree that the environment knows nothing of.
    doubtful = bool(with_calls) and reading_was_cut_short(app)
    return [
        docname
        for docname, calls in with_calls.items()
        if docname not in changed | removed
        and (doubtful or any(_shows_something_else(app.env, each) for each in calls))
    ]


def _shows_something_else(env: BuildEnvironment, last: ShownCall) -> bool:
    inputs = _inputs(env, last.call)
    if inputs and inputs == last.inputs:
        return False
    if last.call.name not in DIRECTIVES:
        return True
    _, error = result = _evaluate(env, last.call)
    if digest(msgspec.json.encode(result)) != last.shown:
        return True
    last.inputs = "" if error else inputs
    return False


def _inputs(env: BuildEnvironment, call: DirectiveCall) -> str:
    """Return a digest of the facts' inputs and of any file that the call names, or nothing if there is none."""
    sources = domain_of(env).sources
    try:
        files = [file_digest(sources.settings.folder / each) for each in call.arguments]
        return sources.inputs and digest(f"{sources.inputs} {files}".encode())
    except AtlasError:
        # A directive may need no torch, and must then work with none installed.
        return ""
