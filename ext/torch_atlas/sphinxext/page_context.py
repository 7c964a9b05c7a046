"""What each HTML page gets besides its body: our assets, a description, and navigation that is quick to make."""

from collections.abc import Callable
from html import escape
from typing import Any

from sphinx.application import Sphinx

from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.links import writes_own_html
from torch_atlas.sphinxext.session import Session, session_of


def adjust(app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    session = session_of(app.env)
    document = domain_of(app.env).documents.get(pagename)
    if document and document.path is not None:
        # A stub is data, and of no use behind a theme's "view source" link.
        context["sourcename"] = context["page_source_suffix"] = ""
    if not writes_own_html(app.builder) or not (session.site or (document and document.digest)):
        return
    app.add_css_file("atlas/atlas.css")
    app.add_js_file("atlas/tables.js", loading_method="defer")
    if session.site:
        app.add_js_file("atlas/lookup.js", loading_method="defer")
    if document and document.path is not None:
        if app.config.html_baseurl and document.description:
            context["metatags"] = (
                f'{context.get("metatags", "")}<meta name="description" content="{escape(document.description)}">\n'
            )
        if "toctree" in context and not _is_in_navigation(app, pagename):
            context["toctree"] = _shared(session, pagename, context["toctree"])


def _is_in_navigation(app: Sphinx, pagename: str) -> bool:
    return pagename in app.env.files_to_rebuild or pagename in app.env.toctree_includes


def _shared(session: Session, pagename: str, toctree: Callable[..., str]) -> Callable[..., str]:
    """Pages outside the navigation, in one folder, all have the same one. Making it is most of a small page's cost."""

    def cached(**options: Any) -> str:
        key = pagename.rpartition("/")[0], repr(sorted(options.items()))
        if key not in session.navigation:
            session.navigation[key] = toctree(**options)
        return session.navigation[key]

    return cached
