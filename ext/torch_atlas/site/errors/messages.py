"""What the known errors about one overload share."""

from collections.abc import Callable, Iterable, Iterator

from torch_atlas.core.answers import Answer
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.features.operators.records import Overload

PAGE = "errors"
#: An overload as a message prints it.
NAME = r"([A-Za-z_][\w.:]*\w)"


def overload_for(catalog: Catalog, word: str) -> Overload | None:
    """The dispatcher prints a default overload as its operator."""
    found = all_overloads(catalog).get(word) or all_overloads(catalog).get(f"{word}.default")
    return found if found and found.schema else None


def with_schemas(catalog: Catalog) -> Iterator[Overload]:
    return (each for each in all_overloads(catalog).values() if each.schema)


def answering(line: Callable[..., str | Answer]) -> Callable[[Catalog, tuple[str, ...]], Iterable[Answer]]:
    """``line`` takes the catalog, the overload that the first word names, and the other words."""

    def answers(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
        if (overload := overload_for(catalog, words[0])) and (said := line(catalog, overload, *words[1:])):
            yield said if isinstance(said, Answer) else Answer("op", words[0], said)

    return answers
