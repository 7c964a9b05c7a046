"""In the doctree a page has real sections and titles, around placeholders that hold its blocks."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import msgspec
from docutils import nodes
from sphinx import addnodes
from sphinx.environment import BuildEnvironment
from sphinx.parsers import Parser
from sphinx.transforms.post_transforms import SphinxPostTransform

from torch_atlas.document.elements import Block, Section
from torch_atlas.sphinxext.domain import domain_of
from torch_atlas.sphinxext.generated import SUFFIX, GeneratedPages, footer
from torch_atlas.sphinxext.links import writes_own_html
from torch_atlas.sphinxext.node_renderer import NodeRenderer
from torch_atlas.sphinxext.reporting import warn

_BLOCKS = msgspec.json.Decoder(tuple[Block, ...])


class atlas_blocks(nodes.General, nodes.Element):
    """One node stands for many, since Sphinx walks every tree dozens of times.

    It holds blocks or, on a page that Sphinx has not read, their ``html``.
    """

    @staticmethod
    def holding(blocks: Sequence[Block], docname: str) -> "atlas_blocks":
        # Text, as docutils copies and prints attributes.
        return atlas_blocks(data=msgspec.json.encode(blocks).decode(), docname=docname)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return _BLOCKS.decode(self["data"])


#: Makes the node that stands for a run of blocks.
MakePlaceholder = Callable[[Sequence[Block]], atlas_blocks]


class StubParser(Parser):
    supported = ("atlas",)

    def parse(self, inputstring: Any, document: nodes.document) -> None:
        env: BuildEnvironment = document.settings.env
        docname, domain = env.docname, domain_of(env)
        if not (domain.generated and (entry := domain.generated.entries.get(docname))):
            message = f"Files that end in {SUFFIX} are for generated pages. Rename this one, or exclude it."
            warn(message, "conflict", (docname, 1))
            env.metadata[docname]["orphan"] = ""
            return
        domain.note_page(docname, entry.notes)
        document += page_section(domain.generated, docname, partial(atlas_blocks.holding, docname=docname))
        for each in document.findall(nodes.section):
            document.ids[each["ids"][0]] = each
        if entry.is_orphan:
            env.metadata[docname]["orphan"] = ""


def page_section(generated: GeneratedPages, docname: str, placeholder: MakePlaceholder) -> nodes.section:
    entry = generated.entries[docname]
    section = _section(generated.root(docname), placeholder, set())
    section["classes"].append("atlas-section")
    if entry.children:
        section += _toctree(docname, [docname.removesuffix(entry.page.path) + child for child in entry.children])
    section += placeholder([footer(generated.origin)])
    return section


def _section(block: Section, placeholder: MakePlaceholder, used: set[str]) -> nodes.section:
    from_title = re.sub(r"[^a-z0-9]+", "-", block.title.lower()).strip("-")
    identifier = stem = block.target.anchor if block.target else block.id or from_title or "section"
    while identifier in used:
        identifier = f"{stem}-{len(used)}"
        stem += "-"
    used.add(identifier)
    section = nodes.section(ids=[identifier], support_smartquotes=False)
    section += nodes.title(block.title, block.title)
    for is_section, run in groupby(block.blocks, key=lambda each: isinstance(each, Section)):
        if is_section:
            section.extend(_section(each, placeholder, used) for each in run if isinstance(each, Section))
        else:
            section += placeholder(list(run))
    return section


def _toctree(parent: str, names: list[str]) -> nodes.Element:
    toctree = addnodes.toctree(
        parent=parent,
        entries=[(None, name) for name in names],
        includefiles=names,
        maxdepth=-1,
        caption=None,
        glob=False,
        hidden=True,
        includehidden=False,
        numbered=0,
        titlesonly=True,
    )
    return nodes.compound("", toctree, classes=["toctree-wrapper"])


class ExpandBlocks(SphinxPostTransform):
    """This gives standard nodes to every builder but those for which we write HTML ourselves."""

    default_priority = 5

    def run(self, **kwargs: Any) -> None:
        placeholders = list(self.document.findall(atlas_blocks))
        links = domain_of(self.env).links if placeholders else None
        if links and not writes_own_html(links.builder):
            for node in placeholders:
                node.parent.replace(node, NodeRenderer(links, node["docname"]).blocks(node.blocks))
