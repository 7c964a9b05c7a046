"""What each HTML page gets besides its body: our assets, a description, and navigation that is quick to make."""

from collections.abc import Callable
from html import escape
from typing import Any

from sphinx.application import Sphinx

from torch_atlas.sphinxext import internals
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.links import writes_own_html
from torch_atlas.sphinxext.site_files import STYLES, script_name


class PageContext:
    """For one pass of writing."""

    def __init__(self) -> None:
        self._navigation: dict[object, str] = {}

    def adjust(self, app: Sphinx, pagename: str, context: dict[str, Any]) -> None:
        domain = domain_of(app.env)
        document = domain.leaves.get(pagename) or domain.documents.get(pagename)
        if document and document.path is not None:
            # A stub is data, and of no use behind a theme's "view source" link.
            context["sourcename"] = context["page_source_suffix"] = ""
        has_reference = bool(app.config.atlas_pages)
        if not writes_own_html(app.builder) or not (has_reference or (document and document.digest)):
            return
        app.add_css_file(f"atlas/{STYLES}")
        script = script_name(with_filters=bool(document and document.has_filters))
        app.add_js_file(f"atlas/{script}", loading_method="defer")
        if document and document.path is not None:
            if app.config.html_baseurl and document.description:
                description = f'<meta name="description" content="{escape(document.description)}">\n'
                context["metatags"] = context.get("metatags", "") + description
            if "toctree" in context and not internals.is_in_a_toctree(app.env, pagename):
                context["toctree"] = self._shared(pagename, context["toctree"])

    def _shared(self, pagename: str, toctree: Callable[..., str]) -> Callable[..., str]:
        """Pages outside the navigation, in one folder, all have the same one. Making it is most of a page's cost."""

        def cached(**options: Any) -> str:
            key = pagename.rpartition("/")[0], repr(sorted(options.items()))
            if key not in self._navigation:
                self._navigation[key] = toctree(**options)
            return self._navigation[key]

        return cached
