"""An overload through the stored releases."""

from collections.abc import Callable, Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Fields,
    Folded,
    Listing,
    PageRef,
    Section,
    Strong,
    Target,
    bullets,
    counted,
    fields,
    paragraph,
    text,
)
from torch_atlas.features.history.changes import history, spans
from torch_atlas.features.history.pages import change_text, release_page
from torch_atlas.features.history.releases import OverloadFacts
from torch_atlas.features.operators.records import Overload


def blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    exists = _when(catalog, overload.name, lambda _: True)
    if exists:
        events = history(overload.name, catalog.releases)
        notable = any(
            change.subject in ("exists", "core", "export") or None in (change.old, change.new) for *_, change in events
        )
        summary = text(
            Strong("History"), f": exists {exists}", f"; {counted(len(events), 'change')}" if events else None
        )
        yield Folded(
            summary, tuple(_content(catalog, overload.name)), open=notable and overload.variant == "functional"
        )


def absent_sections(catalog: Catalog, operator: str) -> Iterator[Section]:
    """A section for each overload that only other releases have."""
    for name in catalog.elsewhere.get(operator, []):
        schema = next(each.overloads[name].schema for each in reversed(catalog.releases) if name in each.overloads)
        notice = paragraph(f"Not in this torch. It exists {_when(catalog, name, lambda _: True)}.", style="warning")
        yield Section(name, (notice, Listing(schema, "text"), *_content(catalog, name)), Target("op", name))


def _content(catalog: Catalog, name: str) -> Iterator[Block]:
    yield _periods(catalog, name)
    events = history(name, catalog.releases)
    if events:
        yield bullets(
            text(PageRef(release_page(new.name), new.name), ": ", change_text(old, new, change))
            for old, new, change in events
        )


def _periods(catalog: Catalog, name: str) -> Fields:
    known = [release.overloads[name] for release in catalog.releases if name in release.overloads]
    tables = dict.fromkeys(table for facts in known for table in facts.tables)
    return fields(
        ("Exists", _when(catalog, name, lambda _: True)),
        ("Core ATen", _when(catalog, name, lambda facts: facts.core)),
        *((f"In {table}", _when(catalog, name, _is_in(table))) for table in tables),
    )


def _is_in(table: str) -> Callable[[OverloadFacts], bool]:
    return lambda facts: table in facts.tables


def _when(catalog: Catalog, name: str, holds: Callable[[OverloadFacts], bool]) -> str:
    """``since 2.8``, or ``from 2.6 or earlier to 2.7``."""
    releases = catalog.releases
    periods = []
    for first, last in spans([name in each.overloads and holds(each.overloads[name]) for each in releases]):
        start = releases[first].name + ("" if first else " or earlier")
        if last == len(releases) - 1:
            periods.append(f"since {start}")
        else:
            periods.append(f"in {start}" if first == last else f"from {start} to {releases[last].name}")
    return ", and ".join(periods)
