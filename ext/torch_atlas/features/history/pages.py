"""What changed between two releases, with what breaks a backend first."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import DirectiveCall
from torch_atlas.document.elements import (
    Block,
    Break,
    Code,
    Mark,
    Page,
    PageRef,
    Piece,
    Ref,
    Row,
    Section,
    Table,
    Text,
    Url,
    column,
    counted,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import refs
from torch_atlas.features.history.records import (
    Release,
    ReleaseChange,
    alters_core,
    changes_between,
    left_by_export,
    newly_left,
)
from torch_atlas.features.history.sides import patch_notes, side_named
from torch_atlas.features.history.stored import known_releases

COMPARISON_PAGE = "changes/compare"
METHOD = (
    "Each release was read from its newest patch. Only the aten, prims, quantized and quantized_decomposed namespaces "
    "are compared, as the others differ between builds. Every stored release was exported on the same inputs. An entry "
    "counts as rewritten when the code of its own function changed; comments, formatting and annotations do not "
    "count, and neither do the helpers that it calls or C++."
)


#: It says whether a change between two releases is of some kind.
_Test = Callable[[Release, Release, ReleaseChange], bool]


class ChangeSection(NamedTuple):
    title: str
    holds: _Test
    #: How the name of its table begins, if that has downloads.
    table: str = ""


def _about(kind: str) -> _Test:
    return lambda old, new, change: change.kind == kind


def _exists(now: bool) -> _Test:
    return lambda old, new, change: change.kind == "exists" and change.new is now


NEWLY_LEFT = "Newly left by export"
SECTIONS = (
    ChangeSection("Core ATen", alters_core),
    ChangeSection("Changed schemas", _about("schema")),
    ChangeSection("Other results of export", _about("export"), "export"),
    ChangeSection("Deleted overloads", _exists(now=False)),
    ChangeSection("New overloads", _exists(now=True), "new"),
    ChangeSection("Table entries", _about("table"), "entries"),
    ChangeSection("Backend configs", _about("backend")),
    ChangeSection("Tags", _about("tags"), "tags"),
)
#: The columns of the list of releases.
_COUNTED = {
    "Core ATen": alters_core,
    "Schemas": _about("schema"),
    "New": _exists(now=True),
    "Deleted": _exists(now=False),
    "Table entries": _about("table"),
}


def release_page(name: str) -> str:
    return f"changes/{name}"


def pages(catalog: Catalog) -> Iterator[Page]:
    rows = []
    releases = known_releases(catalog)
    for place, (old, new) in enumerate(pairwise(releases)):
        changes = changes_between(old, new)
        description = f"Operators, decompositions and backend configs that changed from torch {old.name} to {new.name}."
        title = f"What changed in {new.name}"
        # The oldest release has nothing to be compared with, and so no page.
        steps = _steps(releases[place : place + 1] if place else [], releases[place + 2 : place + 3])
        yield Page(
            release_page(new.name), title, (steps, *blocks(old, new, changes)), description, None, "changes", False
        )
        left = len(newly_left(left_by_export(old), new, changes))
        counts = (sum(holds(old, new, change) for change in changes) for holds in _COUNTED.values())
        rows.append(row(PageRef(release_page(new.name), title), str(left), *map(str, counts)))
    titles = (NEWLY_LEFT, *_COUNTED)
    columns = (column("release"), *(column(title.lower().replace(" ", "-"), title) for title in titles))
    compare = PageRef(COMPARISON_PAGE, "Compare any two releases", optional=True)
    lead = paragraph(
        "What each release changed for a backend. The numbers count overloads or entries. ", compare, style="lead"
    )
    content = lead, Table(columns, tuple(reversed(rows)), "releases"), paragraph(METHOD, style="note")
    yield Page("changes", "Changes by release", content, "What each torch release changed for a backend.", rank=90)


def _steps(previous: Sequence[Release], following: Sequence[Release]) -> Block:
    links = [
        *(PageRef(release_page(each.name), f"Previous: {each.name}") for each in previous),
        *(PageRef(release_page(each.name), f"Next: {each.name}") for each in following),
        PageRef(COMPARISON_PAGE, "Compare any two releases"),
    ]
    return paragraph(joined(links, " · "))


def blocks(old: Release, new: Release, changes: Sequence[ReleaseChange]) -> tuple[Block, ...]:
    twice = sum(change.subject == "exists" and alters_core(old, new, change) for change in changes)
    lead = paragraph(
        f"From torch {old.version} to {new.version}: {counted(len(changes), 'change')}.",
        f" The section on Core ATen repeats {twice:,} of the new or deleted overloads." if twice else None,
        style="lead",
    )
    if not changes:
        return (lead,)

    def section(about: ChangeSection) -> Section:
        rows = tuple(change_row(old, new, change) for change in changes if about.holds(old, new, change))
        name = about.table and f"{about.table}-{old.name}-{new.name}"
        table = Table((column("name"), column("change")), rows, "changes", name)
        return Section(about.title, (table if rows else paragraph("None."),))

    left = Section(NEWLY_LEFT, tuple(_newly_left(old, new, changes)))
    return lead, left, *map(section, SECTIONS), paragraph(METHOD, style="note")


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    old, new = (side_named(side, catalog).release for side in call.arguments)
    notes = patch_notes(call.arguments, (old, new), catalog)
    return *(paragraph(note, style="note") for note in notes), *blocks(old, new, changes_between(old, new))


def _newly_left(old: Release, new: Release, changes: Sequence[ReleaseChange]) -> Iterator[Block]:
    found = newly_left(left_by_export(old), new, changes)
    if not found:
        yield paragraph("None.")
        return
    yield paragraph(f"Default export leaves these in {new.name}. In {old.name} it left them for none of our examples.")
    rows = (
        row(Ref("op", name), core_mark(new, name), refs("op", sources), key=name) for name, sources in found.items()
    )
    yield Table((column("name"), column("core", "Core ATen"), column("from", "Comes from")), tuple(rows), "overloads")
    yield paragraph("These follow from the changes below, and do not count as changes of their own.", style="note")


def core_mark(release: Release, name: str) -> Mark:
    return Mark("core" if name in release.overloads and release.overloads[name].core else "not-core")


def name_of(change: ReleaseChange) -> Ref:
    return Ref("pattern" if change.kind == "backend" else "op", change.name)


def change_row(old: Release, new: Release, change: ReleaseChange) -> Row:
    facets = {"Table": (change.owner,), "Change": (_entry_verb(change),)} if change.kind == "table" else {}
    return row(name_of(change), change_text(old, new, change), key=change.name, facets=facets)


def _entry_verb(change: ReleaseChange) -> str:
    return "added" if change.old is None else "dropped" if change.new is None else "rewritten"


def change_text(old: Release, new: Release, change: ReleaseChange, *, with_source: bool = True) -> Text:
    before, after = (each if isinstance(each, tuple) else () for each in (change.old, change.new))
    match change.kind:
        case "exists":
            if alters_core(old, new, change):
                return ("new, in Core ATen" if change.new else "deleted, from Core ATen",)
            return ("new" if change.new else "deleted",)
        case "core":
            return ("joined Core ATen" if change.new else "left Core ATen",)
        case "schema":
            return text("schema was ", Code(str(change.old)), Break(), "and is now ", Code(str(change.new)))
        case "export":
            return text("export left ", _left(change.name, before), " and now leaves ", _left(change.name, after))
        case "table":
            verb = {"added": "added to ", "dropped": "dropped from ", "rewritten": "rewritten in "}[_entry_verb(change)]
            links = joined(source_link(each, change.name, change.owner) for each in (old, new)) if with_source else ()
            return text(verb, Ref("table", change.owner), text(" (source: ", links, ")") if links else None)
        case "backend":
            verb = {"added": "added to ", "dropped": "dropped from ", "rewritten": "changed on "}[_entry_verb(change)]
            return lines([text(verb, Ref("backend", change.owner)), *_gained_and_lost(before, after)])
    return text("tags: ", joined(_gained_and_lost(before, after)))


def _gained_and_lost(before: Sequence[str], after: Sequence[str]) -> list[Text]:
    gained = [text("gained ", Code(each)) for each in after if each not in before]
    return gained + [text("lost ", Code(each)) for each in before if each not in after]


def _left(name: str, operators: tuple[str, ...]) -> Piece:
    return "it as it is" if operators == (name,) else refs("op", operators) or "no operator"


def source_link(release: Release, name: str, table: str) -> Url | None:
    place = release.location(name, table)
    if place is None or not place.in_torch:
        return None
    return Url(release.build.source_url(place.path, place.first_line, place.last_line), release.name)
