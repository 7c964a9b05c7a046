"""This makes the indexes that the search box loads, and collects the pages, headings and terms that it finds."""

from collections.abc import Iterator
from functools import partial

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from torch_atlas.document.elements import Paragraph
from torch_atlas.document.phrases import GLOSSARY
from torch_atlas.document.plain import plain
from torch_atlas.document.visible import cut
from torch_atlas.site.search import RESULTS_PAGE
from torch_atlas.sphinxext import text_index
from torch_atlas.sphinxext.doctree import atlas_blocks
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.generated import GeneratedPages
from torch_atlas.sphinxext.links import page_url
from torch_atlas.sphinxext.lookup_index import as_script, index_script
from torch_atlas.sphinxext.notes import Topic
from torch_atlas.sphinxext.text_index import phrases_of

_LONGEST_LINE = 180
_UNSEEN = nodes.comment, nodes.raw, nodes.substitution_definition, nodes.system_message


def search_files(app: Sphinx, generated: GeneratedPages) -> dict[str, str]:
    """Return the content of each index, by path below ``_atlas``."""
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
    """Yield each topic with the URL of its page and, unless it is that page, the page's title."""
    for docname, document in sorted(domain_of(app.env).documents.items()):
        for topic in document.topics:
            yield page_url(app.builder, docname), "" if topic.kind == "page" else document.topics[0].title, topic


def note_topics(app: Sphinx, doctree: nodes.document) -> None:
    if not app.config.atlas_pages:
        return
    docname = app.env.docname
    document, metadata = domain_of(app.env).document(docname), app.env.metadata[docname]
    if document.path is None:
        is_wanted = not {"no-search", "nosearch"} & metadata.keys()
        document.topics = list(_page_topics(doctree, with_text=True)) if is_wanted else []
    elif not any(place.is_page for place in document.objects.values()):
        # The words of a generated page are indexed as it is made. Outside the navigation, its headings are those
        # of many others.
        page, *headings = _page_topics(doctree, with_text=False)
        if document.path == GLOSSARY:
            headings = [each._replace(kind="term") for each in headings]
        document.topics = [page._replace(line=document.description), *(() if "orphan" in metadata else headings)]


def _page_topics(doctree: nodes.document, *, with_text: bool) -> Iterator[Topic]:
    for number, section in enumerate(filter(_is_searched, doctree.findall(nodes.section))):
        text = " ".join(_own_text(section)) if with_text else ""
        anchor = section["ids"][0] if number and section["ids"] else ""
        yield Topic("heading" if number else "page", section[0].astext(), anchor, _opening(section), text)
    for glossary in filter(_is_searched, doctree.findall(addnodes.glossary)):
        for term in glossary.findall(nodes.term):
            if term["ids"]:
                yield Topic("term", term.astext(), term["ids"][0], _opening(term.parent[-1]))


def _is_searched(node: nodes.Element | None) -> bool:
    return node is None or ("no-search" not in node["classes"] and _is_searched(node.parent))


def _own_text(node: nodes.Element) -> Iterator[str]:
    """Yield the searchable text of a node, without that of its sections."""
    for child in node.children:
        if isinstance(child, atlas_blocks):
            yield from (plain((each,)) for each in phrases_of(child.blocks))
        elif not isinstance(child, nodes.Element):
            yield child.astext()
        elif not isinstance(child, (nodes.section, *_UNSEEN)) and "no-search" not in child["classes"]:
            yield from _own_text(child)


def _opening(node: nodes.Node) -> str:
    """Return the start of a node's first paragraph."""
    for child in node.children:
        if isinstance(child, nodes.paragraph):
            return _shortened(child.astext())
        for block in child.blocks if isinstance(child, atlas_blocks) else ():
            if isinstance(block, Paragraph) and block.style != "crumbs":
                return _shortened(plain(block.text))
    return ""


def _shortened(text: str) -> str:
    return cut(" ".join(text.split()), _LONGEST_LINE)


def glossary_terms(app: Sphinx) -> dict[str, tuple[str, str]]:
    """Return the document and the anchor of each term of the generated glossary."""
    return {
        topic.title: (docname, topic.anchor)
        for docname, document in domain_of(app.env).documents.items()
        if document.path == GLOSSARY
        for topic in document.topics
        if topic.kind == "term"
    }
