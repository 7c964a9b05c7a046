"""Recognises a message that we recorded by its first words, whatever its numbers and its float dtypes are."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.spellings import Rewrite, tidied

T = TypeVar("T")

#: With fewer words than this, another library may well say the same.
FEWEST_TELLING = 5
_ERROR = r"(?:Error|Exception|Failure|Warning|Implemented|Fail|Graph|Node)"
_FLOAT = r"(?:float(?:16|32|64)?|bfloat16|half|double)"
_OPENING = KnownError(
    "",
    rf"(?:^(?![\w.]*{_ERROR}\b)(?=.{{0,80}}\w [A-Za-z])|{_ERROR}(?:: |\(['\"]))(?=(.{{1,240}}))",
    rewrites=(
        Rewrite(
            rf"(?:struct )?(?:c10::|torch\.|CPU|CUDA|MPS)?\b{_FLOAT}(?:Tensor|Type)?\b", " float ", ignore_case=True
        ),
        Rewrite(r"[^A-Za-z_]+", " "),
    ),
    reads="phrase",
)
#: What follows these tells of the call at hand, and people often leave it out.
_CLAUSE = re.compile(r"[,;]? but |, got |\. |, however|\.\.\.$|…$")


def opening_of(message: str) -> tuple[str, ...]:
    """Return the words by which a recorded message is known."""
    text = tidied(message)
    cuts = (text[: each.start()] for each in _CLAUSE.finditer(text))
    found = ((_OPENING.words_in(each) or [()])[0] for each in (*cuts, text))
    return next((each for each in found if len(each) >= FEWEST_TELLING), (_OPENING.words_in(text) or [()])[0])


def recorded_error(
    label: str,
    messages: Callable[[Catalog], Iterable[tuple[str, T]]],
    answers: Callable[[Catalog, Sequence[T], bool], Iterable[Answer]],
    needs: str = "",
    may_be: Callable[[Catalog, tuple[str, ...]], bool] = lambda catalog, words: True,
) -> KnownError:
    """Make a known error of recorded messages, each with what raised it.

    ``answers`` gets all that raised one opening, and whether that is too short to be sure of. ``may_be`` rules an
    opening out, where that is quicker than to list the messages.
    """

    @per_catalog
    def by_opening(catalog: Catalog) -> dict[tuple[str, ...], list[T]]:
        found: dict[tuple[str, ...], list[T]] = defaultdict(list)
        for message, each in by_key(messages(catalog)).items():
            found[opening_of(message)] += each
        return {words: each for words, each in found.items() if words}

    def answered(catalog: Catalog, words: tuple[str, ...]) -> Iterable[Answer]:
        found = may_be(catalog, words) and by_opening(catalog).get(words)
        return answers(catalog, found, len(words) < FEWEST_TELLING) if found else ()

    return KnownError(label, _OPENING.pattern, by_opening, answered, None, needs, _OPENING.rewrites, "phrase")
