"""Registers our parts with Sphinx, and hands each step of a build what the earlier ones made."""

import os
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from torch_atlas.sphinxext import config, directives, internals, outputs, stubs, topics
from torch_atlas.sphinxext.doctree import ExpandBlocks, StubParser, atlas_blocks
from torch_atlas.sphinxext.domain import AtlasDomain, domain_of
from torch_atlas.sphinxext.html_visitor import load_renderers, visit_blocks
from torch_atlas.sphinxext.outputs import Outputs
from torch_atlas.sphinxext.page_context import PageContext
from torch_atlas.sphinxext.reporting import conf_location, fatal_errors, warn
from torch_atlas.sphinxext.sources import Sources, renderer_digest
from torch_atlas.sphinxext.stubs import GeneratedPages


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
    app.connect("env-get-outdated", directives.outdated_documents)
    app.connect("source-read", steps.before_reading)
    # After the collector of a page's metadata.
    app.connect("doctree-read", topics.note_topics, priority=600)
    app.connect("env-get-updated", steps.before_writing)
    # Ahead of the themes, which build their navigation in this event.
    app.connect("html-page-context", steps.adjust_page, priority=400)
    app.connect("build-finished", steps.finish)
    return {"env_version": int(renderer_digest()[:8], 16), "parallel_read_safe": True, "parallel_write_safe": True}


class _Steps:
    """One for each Sphinx application."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._generated: GeneratedPages | None = None
        self._outputs: Outputs | None = None
        self._pages = PageContext()

    def start(self, app: Sphinx) -> None:
        with fatal_errors(app):
            sources = Sources(config.read_settings(app))
        domain_of(app.env).attach(sources, app.builder)
        for complaint in config.without_effect(sources.settings):
            warn(complaint, "config", conf_location(app))
        self._generated = stubs.generate(app, sources)
        internals.survive_empty_build_info(app)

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
        self._pages = PageContext()
        if trouble := domain.sources.cache.trouble:
            cure = "Set TORCH_ATLAS_CACHE to a writable folder."
            warn(f"{trouble}, so the next build extracts again. {cure}", "cache", conf_location(app))
        self._outputs, outdated = outputs.begin_writing(app, self._generated)
        if self._outputs and app.parallel > 1:
            load_renderers()
        return outdated

    def adjust_page(self, app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: Any) -> None:
        self._pages.adjust(app, pagename, context)

    def finish(self, app: Sphinx, exception: Exception | None) -> None:
        if exception is None:
            outputs.end_writing(app, self._outputs)
