"""The line on runtimes in the card of an operator or of a Python name."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import joined
from torch_atlas.document.phrases import Fact
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.runtimes import subjects
from torch_atlas.features.runtimes.phrases import title_of
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.features.runtimes.subjects import MARKS, UNKNOWN, declared_key


def of_overload(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    if overload.variant != "out" and overload.name.startswith("aten."):
        beside = [each.name for each in all_operators(catalog)[overload.operator]]
        yield _fact(subjects.of_overload(catalog, overload.name, beside))


def of_name(catalog: Catalog, name: str) -> Iterator[Fact]:
    yield _fact(subjects.of_name(catalog, name))


def _fact(subject: subjects.Subject) -> Fact:
    """What was observed on a runtime, or else what it declares."""
    by_mark = defaultdict(list)
    for runtime in (each for each in RUNTIMES if each in subject.declared):
        observed = subject.observed_key(runtime)
        by_mark[declared_key(subject.declared[runtime]) if observed == UNKNOWN else observed].append(title_of(runtime))
    groups = ((mark, f" {', '.join(by_mark[key])}") for key, mark in MARKS.items() if key in by_mark)
    return Fact("runtime", "Runtimes", MARKS[UNKNOWN] if list(by_mark) == [UNKNOWN] else joined(groups, "; "))
