"""An overload through the stored releases, and the line on releases in its card."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby

from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import (
    Block,
    Fields,
    Folded,
    Listing,
    Page,
    PageRef,
    Section,
    Strong,
    Target,
    bullets,
    counted,
    fields,
    joined,
    paragraph,
    text,
)
from torch_atlas.document.phrases import Fact
from torch_atlas.features.history.holding import OF_A_NAME, OF_AN_OVERLOAD, holding_text
from torch_atlas.features.history.pages import change_text, release_page
from torch_atlas.features.history.records import OverloadFacts, history
from torch_atlas.features.history.stored import known_releases
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.phrases import op_ref, operator_page
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.python_api.index import observed_of
from torch_atlas.features.python_api.records import RECORDED


def blocks(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    exists = when(catalog, overload.name)
    if exists:
        events = history(overload.name, known_releases(catalog))
        notable = any(
            change.subject in ("exists", "core", "export") or None in (change.old, change.new) for *_, change in events
        )
        summary = text(
            Strong("History"), f": exists {exists}", f"; {counted(len(events), 'change')}" if events else None
        )
        yield Folded(
            summary, tuple(_content(catalog, overload.name)), open=notable and overload.variant == "functional"
        )


@per_catalog
def only_in_other_releases(catalog: Catalog) -> dict[str, list[str]]:
    """Give, by operator, the overloads that other releases have and this torch lacks."""
    sets = [set(release.overloads) for release in known_releases(catalog)] or [set()]
    groups = defaultdict(list)
    for name in sorted(set.union(*sets) - set.intersection(*sets) - all_overloads(catalog).keys()):
        groups[operator_of(name)].append(name)
    return dict(groups)


def absent_pages(catalog: Catalog) -> Iterator[Page]:
    for name in sorted(only_in_other_releases(catalog).keys() - all_operators(catalog).keys()):
        summary = f"{name} is not in torch {catalog.facts.build.release}."
        yield operator_page(name, (paragraph(summary, style="lead"), *absent_sections(catalog, name)), summary)


def absent_lookup_lines(catalog: Catalog) -> dict[str, str]:
    names = (name for operator, gone in only_in_other_releases(catalog).items() for name in (operator, *gone))
    line = f"not in torch {catalog.facts.build.release}"
    return {f"op {name}": line for name in names if name not in all_operators(catalog)}


def absent_sections(catalog: Catalog, operator: str) -> Iterator[Section]:
    """Yield a section for each overload that only other releases have."""
    for name in only_in_other_releases(catalog).get(operator, []):
        schema = next(
            each.overloads[name].schema for each in reversed(known_releases(catalog)) if name in each.overloads
        )
        notice = paragraph(f"Not in this torch. It exists {when(catalog, name)}.", style="warning")
        yield Section(name, (notice, Listing(schema, "text"), *_content(catalog, name)), Target("op", name))


def _content(catalog: Catalog, name: str) -> Iterator[Block]:
    yield _periods(catalog, name)
    events = history(name, known_releases(catalog))
    if events:
        yield bullets(
            text(PageRef(release_page(new.name), new.name), ": ", change_text(old, new, change))
            for old, new, change in events
        )


def _periods(catalog: Catalog, name: str) -> Fields:
    known = [release.overloads[name] for release in known_releases(catalog) if name in release.overloads]
    tables = dict.fromkeys(table for facts in known for table in facts.tables)
    return fields(
        ("Exists", when(catalog, name)),
        ("Core ATen", when(catalog, name, lambda facts: facts.core)),
        *((f"In {table}", when(catalog, name, _is_in(table))) for table in tables),
    )


def _is_in(table: str) -> Callable[[OverloadFacts], bool]:
    return lambda facts: table in facts.tables


def when(catalog: Catalog, name: str, holds: Callable[[OverloadFacts], bool] = lambda facts: True) -> str:
    """Name the releases that have the overload and of which this holds, as in ``from 2.6 or earlier to 2.7``."""
    releases, periods = known_releases(catalog), []
    for is_so, run in groupby(releases, lambda each: name in each.overloads and holds(each.overloads[name])):
        if is_so:
            first, *later = run
            last, start = [first, *later][-1], first.name + " or earlier" * (first is releases[0])
            if last is releases[-1]:
                periods.append(f"since {start}")
            else:
                periods.append(f"from {start} to {last.name}" if later else f"in {start}")
    return ", and ".join(periods)


def of_overload(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    exists, core = when(catalog, overload.name), when(catalog, overload.name, lambda facts: facts.core)
    observed = holding_text(catalog, OF_AN_OVERLOAD, overload.name) if not overload.from_project else ""
    yield Fact(
        "release", "Releases", joined([exists and f"exists {exists}", core and f"Core ATen {core}", observed], "; ")
    )


def of_name(catalog: Catalog, name: str) -> Iterator[Fact]:
    """Say since when a Python name's newest operator exists, as the releases hold no Python names."""
    releases = known_releases(catalog)
    firsts = {
        overload: next(place for place, each in enumerate(releases) if overload in each.overloads)
        for overload in observed_of(catalog, name).calls[0].operators(RECORDED) or ()
        if any(overload in each.overloads for each in releases)
    }
    exists = None
    if firsts:
        newest = max(firsts, key=firsts.__getitem__)
        period = when(catalog, newest)
        exists = text(op_ref(newest), f", the newest of its operators, exists {period}")
        if all(when(catalog, each) == period for each in firsts):
            exists = text("its operators exist " if len(firsts) > 1 else "its operator exists ", period)
    yield Fact("release", "Releases", joined([exists, holding_text(catalog, OF_A_NAME, name)], "; "))
