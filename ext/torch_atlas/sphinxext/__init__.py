"""The only code that knows Sphinx. This module only wires the parts together."""

from typing import Any

from sphinx.application import Sphinx

from torch_atlas.sphinxext import config, directives, outputs, page_context, parallel, session, stubs
from torch_atlas.sphinxext.doctree import ExpandBlocks, StubParser, atlas_blocks
from torch_atlas.sphinxext.domain import AtlasDomain
from torch_atlas.sphinxext.html import visit_blocks


def register(app: Sphinx) -> dict[str, Any]:
    config.add_settings(app)
    app.add_domain(AtlasDomain)
    for name, directive in directives.DIRECTIVES.items():
        app.add_directive_to_domain("atlas", name, directive)
    app.add_source_parser(StubParser)
    app.add_node(atlas_blocks, html=(visit_blocks, None))
    app.add_post_transform(ExpandBlocks)

    app.connect("config-inited", stubs.accept_suffix)
    app.connect("builder-inited", session.start)
    app.connect("builder-inited", stubs.generate)
    app.connect("builder-inited", outputs.skip_empty_build_info)
    app.connect("env-get-outdated", directives.outdated_documents)
    app.connect("source-read", parallel.lighten_reader)
    app.connect("env-get-updated", outputs.before_writing)
    # Ahead of the themes, which build their navigation in this event.
    app.connect("html-page-context", page_context.adjust, priority=400)
    app.connect("build-finished", parallel.restore_writers)
    app.connect("build-finished", outputs.after_writing)
    return {
        "env_version": int(session.renderer_digest()[:8], 16),
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
