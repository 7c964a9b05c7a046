"""This registers the extension with Sphinx, and hands each step of a build what the earlier ones made."""

import os
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from torch_atlas.sphinxext import config, directives, internals, outputs, search_files, stubs
from torch_atlas.sphinxext.doctree import ExpandBlocks, StubParser, atlas_blocks
from torch_atlas.sphinxext.domain import AtlasDomain, domain_of
from torch_atlas.sphinxext.html_writer import visit_blocks, write_leaves
from torch_atlas.sphinxext.links import writes_own_html
from torch_atlas.sphinxext.outputs import Outputs
from torch_atlas.sphinxext.page_context import adjust_page
from torch_atlas.sphinxext.reporting import conf_location, fatal_errors, warn
from torch_atlas.sphinxext.sources import FactSources, renderer_digest


def register(app: Sphinx) -> dict[str, Any]:
    config.add_settings(app)
    app.add_domain(AtlasDomain)
    for name, directive in directives.DIRECTIVES.items():
        app.add_directive_to_domain("atlas", name, directives.sphinx_class(directive))
    app.add_source_parser(StubParser)
    app.add_node(atlas_blocks, html=(visit_blocks, None))
    app.add_post_transform(ExpandBlocks)

    steps = _Steps()
    app.connect("config-inited", stubs.accept_suffix)
    app.connect("builder-inited", steps.start)
    app.connect("env-get-outdated", steps.hide_leaves, priority=400)
    app.connect("env-get-outdated", directives.outdated_documents)
    app.connect("source-read", steps.before_reading)
    # After the collector of a page's metadata.
    app.connect("doctree-read", search_files.note_topics, priority=600)
    app.connect("env-get-updated", steps.before_writing)
    # Ahead of the themes, which build their navigation in this event.
    app.connect("html-page-context", adjust_page, priority=400)
    app.connect("html-collect-pages", steps.after_documents)
    app.connect("build-finished", steps.finish)
    # After the themes, some of which list every page.
    app.connect("build-finished", steps.restore_environment, priority=900)
    return {"env_version": int(renderer_digest()[:8], 16), "parallel_read_safe": True, "parallel_write_safe": True}


class _Steps:
    """This holds the state that the steps of one Sphinx application share."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._outputs: Outputs | None = None
        self._terms: list[str] = []

    def start(self, app: Sphinx) -> None:
        with fatal_errors(app):
            sources = FactSources(config.read_settings(app))
        for complaint in config.without_effect(sources.settings):
            warn(complaint, "config", conf_location(app))
        generated = stubs.generate(app, sources)
        entries = generated.entries if generated and writes_own_html(app.builder) else {}
        leaves = {docname: entry.notes for docname, entry in entries.items() if entry.page.is_leaf}
        domain_of(app.env).attach(sources, generated, leaves, app.builder)
        internals.survive_empty_build_info(app)
        if leaves:
            titles = {docname: entries[docname].page.title for docname in leaves}
            internals.before_preparing(app.builder, lambda docnames: self._with_leaves(app.env, titles, docnames))

    def hide_leaves(
        self, app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
    ) -> list[str]:
        """Keep Sphinx from reading the leaf pages, whose stubs a build of another format may have left."""
        leaves = domain_of(app.env).leaves.keys()
        removed.update(leaves & app.env.all_docs.keys())
        for docnames in (app.env.found_docs, added, changed):
            docnames.difference_update(leaves)
        return []

    def before_reading(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if app.parallel > 1 and self._process != os.getpid():
            self._process = os.getpid()
            domain = domain_of(app.env)
            for name in [name for name, each in domain.documents.items() if each.path is not None]:
                domain.clear_doc(name)
                internals.drop_from_forked_reader(app.env, name)

    def before_writing(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        domain = domain_of(env)
        domain.forget_links()
        if trouble := domain.sources.cache.trouble:
            cure = "Set TORCH_ATLAS_CACHE to a writable folder."
            warn(f"{trouble}, so the next build extracts again. {cure}", "cache", conf_location(app))
        self._outputs, outdated = outputs.begin_writing(app)
        return outdated

    def _with_leaves(self, env: BuildEnvironment, titles: dict[str, str], docnames: set[str]) -> set[str]:
        assert self._outputs
        # What makes Sphinx write every document, such as a new template or ``-a``, holds for the leaves too.
        if docnames >= env.found_docs:
            self._outputs.due_leaves = set(titles)
        internals.list_unread(env, titles)
        return docnames | self._outputs.due_leaves

    def after_documents(self, app: Sphinx) -> list[Any]:
        if self._outputs and (generated := domain_of(app.env).generated) and self._outputs.due_leaves:
            write_leaves(app, generated, self._outputs.due_leaves)
        # Every link is resolved by now, and the inventory is still to be written.
        self._terms = internals.list_terms(app.env, search_files.glossary_terms(app))
        return []

    def restore_environment(self, app: Sphinx, exception: Exception | None) -> None:
        domain = domain_of(app.env)
        internals.unlist_unread(app.env, domain.leaves)
        internals.unlist_terms(app.env, self._terms)
        self._terms = []
        if domain.generated:
            domain.generated.close()

    def finish(self, app: Sphinx, exception: Exception | None) -> None:
        if exception is None:
            outputs.end_writing(app, self._outputs)
