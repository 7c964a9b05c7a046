"""These functions show operators, their inputs and their source as text and links."""

from collections.abc import Iterable, Sequence

from torch_atlas.calls.call import Origin
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.names import operator_of
from torch_atlas.core.sources import Location
from torch_atlas.document.elements import (
    Block,
    Code,
    Inline,
    Mark,
    Page,
    Paragraph,
    Ref,
    Target,
    Text,
    Url,
    counted,
    joined,
    paragraph,
    text,
)
from torch_atlas.document.phrases import the_rest
from torch_atlas.document.plain import plain
from torch_atlas.document.urls import slug
from torch_atlas.features.operators.index import is_outside_core
from torch_atlas.features.operators.records import Overload

_MOST_NAMES = 4


def operator_path(name: str) -> str:
    """Return the path of the page of an operator, or of an overload's operator."""
    return f"ops/{slug(operator_of(name))}"


def op_ref(name: str, *, short: bool = False) -> Ref:
    return Ref("op", name, name.removeprefix("aten.").removesuffix(".default") if short else "")


def operator_links(catalog: Catalog, names: Iterable[str], most: int = 0, *, short: bool = False) -> Text:
    """Link to overloads, and mark those outside Core ATen. Past ``most`` they are only counted."""
    links = [
        text(op_ref(name, short=short), Mark("outside") if is_outside_core(catalog, name) else None) for name in names
    ]
    shown = links[:most] if most else links
    return text(joined(shown), the_rest([plain(each, full_names=True) for each in links[len(shown) :]]))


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


def census(overloads: Sequence[Overload]) -> str:
    operators = len({each.operator for each in overloads})
    return f"{counted(len(overloads), 'overload')} of {counted(operators, 'operator')}"


def inputs_text(inputs: str, origin: Origin = "opinfo") -> Text:
    return text(
        Code(inputs) if inputs else "no arguments", " (guessed from the schema)" if origin == "schema" else None
    )


def operator_page(name: str, content: tuple[Block, ...], description: str) -> Page:
    return Page(operator_path(name), name, content, description, Target("op", name), "operators", in_navigation=False)


def some(names: Sequence[str]) -> Text:
    return text(joined(op_ref(name, short=True) for name in names[:_MOST_NAMES]), the_rest(names[_MOST_NAMES:]))
