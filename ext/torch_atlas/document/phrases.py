"""Phrases that many views share."""

from collections.abc import Iterable

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import Kind, operator_of, slug
from torch_atlas.document.elements import Code, Inline, Mark, Paragraph, Ref, Text, Url, joined, paragraph, text
from torch_atlas.features.operators.records import Location

_FOLDERS = {"op": "ops", "pattern": "patterns", "backend": "backends", "table": "tables"}


def page_path(kind: Kind, name: str) -> str:
    """The page of an operator (or of an overload's operator), a pattern, a backend or a table."""
    return f"{_FOLDERS[kind]}/{slug(operator_of(name) if kind == 'op' else name)}"


def refs(kind: Kind, names: Iterable[str]) -> Text:
    return joined(Ref(kind, name) for name in names)


def and_more(total: int, shown: int) -> str:
    """What ends a list that was cut short."""
    return f" and {total - shown} more" if total > shown else ""


def operator_links(catalog: Catalog, names: Iterable[str], most: int = 0, *, short: bool = False) -> Text:
    """Links to overloads, with those outside Core ATen marked. Past ``most`` they are only counted."""
    found = list(names)
    shown = found[:most] if most else found
    links = (
        text(op_ref(name, short=short), Mark("outside") if catalog.is_outside_core(name) else None) for name in shown
    )
    return text(joined(links), and_more(len(found), len(shown)))


def op_ref(name: str, *, short: bool = False) -> Ref:
    return Ref("op", name, name.removeprefix("aten.").removesuffix(".default") if short else "")


def yes_no(value: object) -> tuple[str]:
    """A facet's value."""
    return ("yes",) if value else ("no",)


def codes(values: Iterable[str]) -> Text:
    return joined(Code(value) for value in values)


def source_credit(catalog: Catalog) -> Paragraph:
    return paragraph(
        "PyTorch's source is shown from the installed package. It is copyright the PyTorch contributors, under the ",
        Url(catalog.facts.build.source_url("LICENSE"), "BSD 3-Clause licence"),
        ".",
        style="note",
    )


def source_link(catalog: Catalog, location: Location) -> Inline:
    label = f"{location.path}:{location.first_line}"
    if not location.in_torch:
        return Code(label)
    return Url(catalog.facts.build.source_url(location.path, location.first_line, location.last_line), label)


def absent(reason: str) -> Paragraph:
    """``reason`` reads "... is not in this torch"."""
    return paragraph(f"{reason}, so there is nothing to show here.", style="warning")
