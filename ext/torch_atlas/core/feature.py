"""A feature is all that one folder adds to the site, to Sphinx and to the command line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from torch_atlas.core.answers import Answer, CallForm, KnownError
from torch_atlas.core.catalog import Addition, Catalog
from torch_atlas.core.directive import Directive
from torch_atlas.core.part import BUILD, Part
from torch_atlas.core.project import Setting
from torch_atlas.core.spellings import KindRules
from torch_atlas.document.elements import Page


@dataclass(frozen=True)
class ObjectType:
    """Objects of a type can be linked to. It gets a role, a type in objects.inv and a place in the lookup."""

    kind: str
    label: str
    matching: KindRules = field(default_factory=KindRules)


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    add_arguments: Callable[[ArgumentParser], None]
    #: Returns the exit status.
    run: Callable[[Namespace, Sequence["Feature"]], int]
    #: Whether it takes ``--json``; ``--import``, ``--examples`` and ``--fresh``; and ``--snapshot``.
    prints_json: bool = True
    reads_torch: bool = True
    reads_snapshot: bool = True
    #: Whether it takes ``--report``.
    reads_reports: bool = False


@dataclass(frozen=True)
class Feature:
    parts: tuple[Part[Any], ...] = ()
    settings: tuple[Setting, ...] = ()
    pages: tuple[Callable[[Catalog], Iterable[Page]], ...] = ()
    #: What it adds to the pages of other features.
    additions: tuple[Addition, ...] = ()
    directives: tuple[Directive, ...] = ()
    object_types: tuple[ObjectType, ...] = ()
    #: The line that the lookup shows for each object, by kind and name joined with a space.
    lookup: Callable[[Catalog], dict[str, str]] = lambda catalog: {}
    #: Messages that the lookup and ``op`` lead to a cause and a cure.
    known_errors: tuple[KnownError, ...] = ()
    #: By the same keys as ``lookup``, the observed ways to call a Python name, the ordinary call first.
    call_forms: Callable[[Catalog], Mapping[str, Sequence[CallForm]]] = lambda catalog: {}
    #: Where each name leads that is no object itself. With no line, the answer shows that of its object.
    aliases: Callable[[Catalog], Mapping[str, Answer]] = lambda catalog: {}
    #: The files that go with the full reference, by path below ``_atlas``.
    files: Callable[[Catalog], dict[str, str]] = lambda catalog: {}
    commands: tuple[Command, ...] = ()


def parts_of(features: Iterable[Feature]) -> tuple[Part[Any], ...]:
    return (BUILD, *(part for feature in features for part in feature.parts))


def additions_of(features: Iterable[Feature]) -> tuple[Addition, ...]:
    return tuple(addition for feature in features for addition in feature.additions)


def pages_of(features: Iterable[Feature], catalog: Catalog) -> Iterator[Page]:
    return (page for feature in features for make in feature.pages for page in make(catalog))
