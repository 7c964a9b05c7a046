"""The indexes that the search box loads: names and topics at its first use, and the full text in parts."""

from collections.abc import Iterator
from functools import partial

from sphinx.application import Sphinx

from torch_atlas.site.search import RESULTS_PAGE
from torch_atlas.sphinxext import text_index
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.generated import GeneratedPages
from torch_atlas.sphinxext.links import page_url
from torch_atlas.sphinxext.lookup_index import as_script, index_script
from torch_atlas.sphinxext.notes import Topic


def search_files(app: Sphinx, generated: GeneratedPages) -> dict[str, str]:
    """By path below ``_atlas``."""
    topics, maker = [], text_index.VolumeMaker("written")
    for number, (url, above, topic) in enumerate(_topics(app)):
        topics.append([topic.kind, topic.title, above, url, topic.anchor, topic.line])
        if topic.text:
            maker.add([number], [topic.text])
    volumes = maker.volume(), generated.text
    prose = {
        "topics": topics,
        "volumes": {each.name: {"version": each.version, "parts": list(each.parts)} for each in volumes},
        "stop_words": text_index.STOP_WORDS,
        "levels": text_index.LEVELS,
        "base": text_index.BASE,
        "results_page": RESULTS_PAGE,
    }
    names = index_script(generated.lookup, domain_of(app.env).index, partial(page_url, app.builder))
    files = {path: script for each in volumes for path, script in each.files.items()}
    return files | {"lookup-index.js": names + as_script("atlasProse", prose)}


def _topics(app: Sphinx) -> Iterator[tuple[str, str, Topic]]:
    """Each with the URL of its page and, unless it is that page, the page's title."""
    for docname, document in sorted(domain_of(app.env).documents.items()):
        for topic in document.topics:
            yield page_url(app.builder, docname), "" if topic.kind == "page" else document.topics[0].title, topic
