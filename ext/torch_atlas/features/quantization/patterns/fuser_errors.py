"""Leads the error of ``fuse_modules`` to the longest start of the list that does fuse."""

from collections import defaultdict
from collections.abc import Iterator

from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog, per_catalog
from torch_atlas.features.quantization.patterns.parts import REGISTRIES

# One of torch.nn gives its bare name. Any other gives its whole name, and so is not taken for its namesake.
_CLASS = r"<class '(?:torch\.nn\.modules\.\w+\.)?([\w.<>]+)'>"
_CAUSE = "No fuser takes all of these modules together."
_EXACT = "It goes by exact class, so a subclass does not fuse."


@per_catalog
def _fusions(catalog: Catalog) -> dict[tuple[str, ...], Pattern]:
    registries = (each for each in catalog.facts.get(REGISTRIES).registries if each.group == "fusion")
    keys = (row.key for each in registries for row in each.rows)
    return {tuple(item.removeprefix("torch.nn.") for item in key.items): key for key in keys}


@per_catalog
def _by_words(catalog: Catalog) -> dict[tuple[str, ...], Answer]:
    found: dict[tuple[str, ...], Answer] = {}
    followers = defaultdict(list)
    for words, pattern in _fusions(catalog).items():
        followers[words[0]].append(" + ".join(words[1:]))
        cure = f"The first {len(words)} fuse, {' + '.join(words)}: list those alone, and leave the rest as they are."
        found[words] = Answer("pattern", pattern.name, f"{_CAUSE} {cure}")
    for first, rest in followers.items():
        cure = f"After {first} it takes only: {'; '.join(sorted(rest))}. {_EXACT} Leave this group unfused."
        found[first,] = Answer("page", "registries/fusion", f"{_CAUSE} {cure}")
    return found


def _answers(catalog: Catalog, words: tuple[str, ...]) -> Iterator[Answer]:
    if words in _by_words(catalog):
        yield _by_words(catalog)[words]


NO_FUSER = KnownError(
    "no fuser",
    rf"did not find fuser method for: \({_CLASS}(?:, {_CLASS})?(?:, {_CLASS})?",
    _by_words,
    _answers,
    Answer("page", "registries/fusion", f"{_CAUSE} None starts with the first of them. {_EXACT} Leave it out."),
)
