"""The page on which a reader picks any two releases, and the data that static/releases.js shows on it.

Most changes are the same for many pairs. So each row is written once, with the sets of older and newer releases for
which it holds, and the script only picks rows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

import msgspec

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import is_private
from torch_atlas.document.elements import Break, Code, Inline, Page, Ref, Text, Widget, paragraph
from torch_atlas.document.phrases import refs
from torch_atlas.document.plain import plain
from torch_atlas.features.history import pages
from torch_atlas.features.history.records import Release, SharedChange, left_by_export, newly_left, shared_changes
from torch_atlas.features.history.stored import known_releases

_FILE = "releases.js"


def page(catalog: Catalog) -> Iterator[Page]:
    if len(known_releases(catalog)) > 1:
        command = "In a terminal, ", Code("torch-atlas diff OLD NEW"), " lists the same changes. "
        widget = Widget("releases", "releases.js", "This page needs JavaScript.")
        blocks = widget, paragraph(command, pages.METHOD, style="note")
        description = "What changed between any two torch releases."
        yield Page(pages.COMPARISON_PAGE, "Compare two releases", blocks, description, None, "changes")


def files(catalog: Catalog) -> dict[str, str]:
    releases = known_releases(catalog)
    if len(releases) < 2:
        return {}
    return {_FILE: f"window.atlasReleases = {msgspec.json.encode(_Packer(releases).packed()).decode()};\n"}


class _Packer:
    def __init__(self, releases: Sequence[Release]) -> None:
        self._releases = releases
        self._shared = list(shared_changes(releases))
        self._pieces: dict[Inline, int] = {}

    def packed(self) -> dict[str, Any]:
        rows, left = [self._row(each) for each in self._shared], self._newly_left()
        return {
            "releases": [[each.name, each.version, each.build.source_url("")] for each in self._releases],
            "sections": [pages.NEWLY_LEFT, *(each.title for each in pages.SECTIONS)],
            "rows": [*left, *rows],
            "sources": self._sources(),
            "pieces": [_piece(each) for each in self._pieces],
        }

    def _numbers(self, text: Text) -> list[int]:
        return [self._pieces.setdefault(each, len(self._pieces)) for each in text]

    def _row(self, shared: SharedChange) -> list[Any]:
        """Return a row: its sets of releases and of sections, its text, and the table that has the source."""
        olds, news, change = shared
        old, new = (self._releases[bits.bit_length() - 1] for bits in (olds, news))
        sections = sum(2 << place for place, each in enumerate(pages.SECTIONS) if each.holds(old, new, change))
        text = self._numbers((pages.name_of(change), *pages.change_text(old, new, change, with_source=False)))
        return [olds, news, sections, text, *([change.owner] if change.kind == "table" else [])]

    def _newly_left(self) -> list[list[Any]]:
        """Return the rows of the first section. They are not changes, but follow from them."""
        evidence = [each for each in self._shared if each.change.subject in ("export", "exists")]
        left = [left_by_export(each) for each in self._releases]
        olds_by_row: dict[tuple[str, int, Text], int] = defaultdict(int)
        for first, second in permutations(range(len(self._releases)), 2):
            new = self._releases[second]
            changes = [change for olds, news, change in evidence if olds >> first & news >> second & 1]
            for name, sources in newly_left(left[first], new, changes).items():
                text = Ref("op", name), pages.core_mark(new, name), ", comes from ", *refs("op", sources)
                olds_by_row[name, second, text] |= 1 << first
        ordered = sorted(olds_by_row.items(), key=lambda item: (is_private(item[0][0]), item[0][0]))
        return [[olds, 1 << second, 1, self._numbers(text)] for (_, second, text), olds in ordered]

    def _sources(self) -> dict[str, list[str]]:
        """Give each entry's place in each release. Lines move, so rows cannot share them."""
        entries = dict.fromkeys((each.name, each.owner) for *_, each in self._shared if each.kind == "table")
        return {f"{name} {table}": [_place(each, name, table) for each in self._releases] for name, table in entries}


def _place(release: Release, name: str, table: str) -> str:
    link = pages.source_link(release, name, table) if name in release.overloads else None
    return link.url.removeprefix(release.build.source_url("")) if link else ""


def _piece(inline: Inline) -> object:
    """Return plain text, or else a tag with its text and, for a link, the kind of object."""
    match inline:
        case Ref():
            return ["code", inline.name, inline.kind]
        case Code():
            return ["code", inline.text]
        case Break():
            return ["br", ""]
    return plain((inline,))
