"""Besides its body, each HTML page gets our assets, a description, and navigation that is quick to make."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

from sphinx.application import Sphinx

from torch_atlas.sphinxext import internals
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.links import writes_own_html
from torch_atlas.sphinxext.notes import DocumentNotes
from torch_atlas.sphinxext.site_files import STYLES, script_name


def adjust_page(app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    domain = domain_of(app.env)
    document = domain.leaves.get(pagename) or domain.documents.get(pagename) or DocumentNotes()
    if document.path is not None:
        # A stub is data, and of no use behind a theme's "view source" link.
        context["sourcename"] = context["page_source_suffix"] = ""
    if not writes_own_html(app.builder) or not (app.config.atlas_pages or document.digest):
        return
    app.add_css_file(f"atlas/{STYLES}")
    app.add_js_file(f"atlas/{script_name(with_filters=document.has_filters)}", loading_method="defer")
    if document.path is None:
        return
    if app.config.html_baseurl and document.description:
        description = f'<meta name="description" content="{escape(document.description)}">\n'
        context["metatags"] = context.get("metatags", "") + description
    if "toctree" in context and not internals.is_in_a_toctree(app.env, pagename):
        context["toctree"] = partial(_shared_navigation, domain.links.navigation, pagename, context["toctree"])


def _shared_navigation(made: dict[object, str], pagename: str, toctree: Callable[..., str], **options: Any) -> str:
    """Make the navigation once for all pages of a folder that are outside it, as it is most of a page's cost."""
    key = pagename.rpartition("/")[0], repr(sorted(options.items()))
    if key not in made:
        made[key] = toctree(**options)
    return made[key]
