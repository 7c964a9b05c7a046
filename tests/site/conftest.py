from typing import NamedTuple

import pytest

from torch_atlas.document.elements import Card, Folded, Grid, Paragraph, Table, walk


class Outline(NamedTuple):
    """What the tests read of a generated page's blocks."""

    title: str
    #: Its blocks up to the card.
    opening: list
    tables: list
    #: By id.
    folds: dict


@pytest.fixture(scope="session")
def outlines(full_site):
    """By the path of each generated page. Decoding them all takes seconds, so it is done once."""
    found = {}
    for page in full_site.generated():
        blocks = list(walk(page.blocks))
        found[page.path] = Outline(
            page.title,
            [each for each in page.blocks[:2] if isinstance(each, Paragraph | Card)],
            [each for each in blocks if isinstance(each, Table | Grid)],
            {name: each for each in blocks if isinstance(each, Folded) for name in each.ids},
        )
    return dict(sorted(found.items()))
