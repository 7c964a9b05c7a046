"""Phrases that many pages share."""

from collections.abc import Iterable

from torch_atlas.document.elements import (
    Block,
    Code,
    Paragraph,
    Ref,
    Section,
    Target,
    Text,
    joined,
    paragraph,
)


def refs(kind: str, names: Iterable[str]) -> Text:
    return joined(Ref(kind, name) for name in names)


def and_more(total: int, shown: int) -> str:
    """What ends a list that was cut short."""
    return f" and {total - shown} more" if total > shown else ""


def yes_no(value: object) -> tuple[str]:
    """A facet's value."""
    return ("yes",) if value else ("no",)


def codes(values: Iterable[str]) -> Text:
    return joined(Code(value) for value in values)


def absent(reason: str) -> Paragraph:
    """``reason`` reads "... is not in this torch"."""
    return paragraph(f"{reason}, so there is nothing to show here.", style="warning")


def about(kind: str, name: str, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """A directive's blocks, as the place that links to an object lead to."""
    return (Section(name, blocks, Target(kind, name)),)
