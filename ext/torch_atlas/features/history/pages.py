"""What changed between two releases, with what breaks a backend first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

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
from torch_atlas.features.history.changes import Change, Value, alters_core, changes_between, newly_left
from torch_atlas.features.history.records import Release
from torch_atlas.features.history.sides import patch_notes, release_named
from torch_atlas.features.history.stored import known_releases

_METHOD = (
    "Each release was read from its newest patch. Only the aten, prims, quantized and quantized_decomposed namespaces "
    "are compared, as the others differ between builds. Every stored release was exported on the same inputs. An entry "
    "counts as rewritten when the code of its own function changed; comments, formatting and annotations do not "
    "count, and neither do the helpers that it calls or C++."
)


def release_page(name: str) -> str:
    return f"changes/{name}"


def pages(catalog: Catalog) -> Iterator[Page]:
    rows = []
    for old, new in pairwise(known_releases(catalog)):
        changes = changes_between(old, new)
        description = f"Operators, decompositions and backend configs that changed from torch {old.name} to {new.name}."
        title = f"What changed in {new.name}"
        yield Page(release_page(new.name), title, blocks(old, new, changes), description, None, "changes", False)
        core = sum(alters_core(old, new, change) for change in changes)
        counts = [len(newly_left(old, new, changes)), core, *(sum(map(test, changes)) for test in _COUNTED.values())]
        rows.append(row(PageRef(release_page(new.name), title), *map(str, counts)))
    titles = ("Newly left by export", "Core ATen", *_COUNTED)
    columns = (column("release"), *(column(title.lower().replace(" ", "-"), title) for title in titles))
    lead = paragraph("What each release changed for a backend. The numbers count overloads or entries.", style="lead")
    content = lead, Table(columns, tuple(reversed(rows)), "releases"), paragraph(_METHOD, style="note")
    yield Page("changes", "Changes by release", content, "What each torch release changed for a backend.", rank=90)


_COUNTED: dict[str, Callable[[Change], bool]] = {
    "Schemas": lambda change: change.subject == "schema",
    "New": lambda change: change.subject == "exists" and bool(change.new),
    "Deleted": lambda change: change.subject == "exists" and not change.new,
    "Table entries": lambda change: change.subject.startswith("table:"),
}


def blocks(old: Release, new: Release, changes: Sequence[Change]) -> tuple[Block, ...]:
    lead = paragraph(f"From torch {old.version} to {new.version}: {counted(len(changes), 'change')}.", style="lead")
    if not changes:
        return (lead,)

    def about(*subjects: str) -> list[Change]:
        return [change for change in changes if change.subject.partition(":")[0] in subjects]

    def section(title: str, found: Iterable[Change], name: str = "") -> Section:
        rows = tuple(change_row(old, new, change) for change in found)
        table = Table(
            (column("name"), column("change")), rows, "changes", f"{name}-{old.name}-{new.name}" if name else ""
        )
        return Section(title, (table if rows else paragraph("None."),))

    return (
        lead,
        Section("Newly left by export", tuple(_newly_left(old, new, changes))),
        section("Core ATen", (change for change in changes if alters_core(old, new, change))),
        section("Changed schemas", about("schema")),
        section("Other results of export", about("export"), "export"),
        section("Deleted overloads", (change for change in about("exists") if not change.new)),
        section("New overloads", (change for change in about("exists") if change.new), "new"),
        section("Table entries", about("table"), "entries"),
        section("Backend configs", about("backend")),
        section("Tags", about("tags"), "tags"),
        paragraph(_METHOD, style="note"),
    )


def embedded(catalog: Catalog, call: DirectiveCall) -> tuple[Block, ...]:
    old, new = (release_named(side, catalog) for side in call.arguments)
    notes = patch_notes(call.arguments, (old, new), catalog)
    return *(paragraph(note, style="note") for note in notes), *blocks(old, new, changes_between(old, new))


def _newly_left(old: Release, new: Release, changes: Sequence[Change]) -> Iterator[Block]:
    found = newly_left(old, new, changes)
    if not found:
        yield paragraph("None.")
        return
    yield paragraph(f"Default export leaves these in {new.name}. In {old.name} it left them for none of our examples.")
    rows = (
        row(
            Ref("op", name),
            Mark("core" if name in new.overloads and new.overloads[name].core else "not-core"),
            refs("op", sources),
            key=name,
        )
        for name, sources in found.items()
    )
    yield Table((column("name"), column("core", "Core ATen"), column("from", "Comes from")), tuple(rows), "overloads")


def change_row(old: Release, new: Release, change: Change) -> Row:
    kind, _, owner = change.subject.partition(":")
    facets = {"Table": (owner,), "Change": (_entry_verb(change),)} if kind == "table" else {}
    name = Ref("pattern" if kind == "backend" else "op", change.name)
    return row(name, change_text(old, new, change), key=change.name, facets=facets)


def _entry_verb(change: Change) -> str:
    return "added" if change.old is None else "dropped" if change.new is None else "rewritten"


def change_text(old: Release, new: Release, change: Change) -> Text:
    kind, _, owner = change.subject.partition(":")
    before, after = _items(change.old), _items(change.new)
    match kind:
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
            links = joined(_source(each, change.name, owner) for each in (old, new))
            return text(verb, Ref("table", owner), text(" (source: ", links, ")") if links else None)
        case "backend":
            verb = {"added": "added to ", "dropped": "dropped from ", "rewritten": "changed on "}[_entry_verb(change)]
            return lines([text(verb, Ref("backend", owner)), *_gained_and_lost(before, after)])
    return text("tags: ", joined(_gained_and_lost(before, after)))


def _items(value: Value) -> tuple[str, ...]:
    return value if isinstance(value, tuple) else ()


def _gained_and_lost(before: Sequence[str], after: Sequence[str]) -> list[Text]:
    gained = [text("gained ", Code(each)) for each in after if each not in before]
    return gained + [text("lost ", Code(each)) for each in before if each not in after]


def _left(name: str, operators: tuple[str, ...]) -> Piece:
    return "it as it is" if operators == (name,) else refs("op", operators) or "no operator"


def _source(release: Release, name: str, table: str) -> Url | None:
    place = release.location(name, table)
    if place is None or not place.in_torch:
        return None
    return Url(release.build.source_url(place.path, place.first_line, place.last_line), release.name)
