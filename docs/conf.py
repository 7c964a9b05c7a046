"""The torch-atlas site: its manual, and the reference for the installed torch."""

import gc
import os
import re
import sys
import warnings
from functools import partial
from importlib import import_module
from importlib.metadata import version as installed_version
from pathlib import Path
from urllib.request import urlopen

from jinja2.ext import Extension
from sphinx.application import Sphinx

# Appended, so that a checkout builds even where the package is not installed.
sys.path.append(str(Path(__file__).parent.parent / "ext"))

# It calls a method that Sphinx 9 deprecates, which is nothing that we can mend.
warnings.filterwarnings("ignore", module="sphinx_autodoc_typehints")

# The facts are millions of objects, which the collector would search again and again while pages are written.
gc.set_threshold(100_000)

project = "torch-atlas"
author = "The torch-atlas authors"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.intersphinx",
    "sphinx_autodoc_typehints",
    "sphinx_copybutton",
    "torch_atlas",
]
exclude_patterns = ["_build"]
myst_heading_anchors = 2

atlas_pages = "reference"
atlas_reports = sorted(Path(__file__).parent.glob("data/reports/*.json"))

html_theme = "furo"
html_title = "torch-atlas"
html_baseurl = os.environ.get("READTHEDOCS_CANONICAL_URL") or os.environ.get("SITE_URL", "")
# They put our search box in the place of the theme's, and keep each page's frame small.
templates_path = ["_templates"]
html_context = {
    "main_pages": {
        "reference/python": "Python",
        "reference/operators": "Operators",
        "reference/tables": "Decompositions",
        "reference/dtypes": "Dtypes",
        "reference/runtimes": "Runtimes",
        "reference/models": "Architectures",
        "reference/quantizers": "PT2E quantization",
        "reference/matrix": "FX quantization",
        "reference/changes": "Releases",
        "reference/glossary": "Glossary",
        "manual/index": "Manual",
    },
    # Outside the navigation, _static/frame.js loads these.
    "for_copy_buttons": [
        "_static/copybutton.css",
        "_static/styles/furo-extensions.css",
        "_static/documentation_options.js",
        "_static/clipboard.min.js",
        "_static/copybutton.js",
    ],
}
html_additional_pages = {"search": "search.html"}
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_copyright = False
html_use_index = False
pygments_style = "a11y-high-contrast-light"
pygments_dark_style = "a11y-high-contrast-dark"
epub_copyright = author
version = release = import_module("torch_atlas").__version__


def _torch_docs() -> dict[str, tuple[str, None]]:
    """A failed fetch is a warning that cannot be suppressed, so we first see whether PyTorch's docs answer."""
    if os.environ.get("OFFLINE"):
        return {}
    url = "https://docs.pytorch.org/docs/{}.{}/".format(*installed_version("torch").split("."))
    try:
        with urlopen(f"{url}objects.inv", timeout=3) as reply:
            return {"torch": (url, None)} if reply.read(18) == b"# Sphinx inventory" else {}
    except OSError:
        return {}


intersphinx_mapping = _torch_docs()


class _Unindented(Extension):
    """The indentation of the theme's templates would be repeated on every page."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"\n\s+", "\n", source) if name and name.endswith(".html") else source


def _trim_html(app: Sphinx) -> None:
    if app.builder.format == "html":
        environment = app.builder.templates.environment
        environment.add_extension(_Unindented)
        # _static/frame.js puts them back.
        environment.filters["without_permalinks"] = partial(re.compile(r'<a class="headerlink".*?</a>').sub, "")
        # Our search has an index of its own.
        app.builder.search = False


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _trim_html)
