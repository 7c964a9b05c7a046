"""Answers a short question about a name in a mode, such as "does unique work under vmap?"."""

from collections.abc import Callable, Iterator
from functools import partial

from torch_atlas.core.answers import Answer, KnownError
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.spellings import NAME
from torch_atlas.document.visible import cut
from torch_atlas.features.modes.advice import HOW, WORDS, cures_in, how_in, in_mode
from torch_atlas.features.modes.index import InMode, nondeterminism_of
from torch_atlas.features.modes.records import (
    COMPILE,
    RunMode,
)
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.python_api.index import all_names
from torch_atlas.features.python_api.phrases import call_label

_LOOPS = "vmap has no batching rule for it, or for an operator that it calls, and so loops over the samples."
#: Each word of a short question may be the name. These are names too, and seldom meant so.
_ANY_WORD = (
    r"(?<![\w.:])(?!(?:to|all|any|mode|tensor|device|data|size|set|full|it|is|a|graph|forward|sparse|meta|nested|cuda|cpu"
    rf"|(?:torch\.)?(?:func\.)?(?:vmap|compile|jvp|grad))(?![\w.])){NAME}"
)


def _question(label: str, words: str, line: Callable[[Catalog, str], Answer | None]) -> KnownError:
    def answers(catalog: Catalog, found: tuple[str, ...]) -> Iterator[Answer]:
        is_known = found[0] in all_names(catalog) or found[0] in all_operators(catalog)
        yield from filter(None, [line(catalog, found[0])] if is_known else [])

    def names(catalog: Catalog) -> list[tuple[str, ...]]:
        return [
            (name,) for name in (*all_operators(catalog), *all_names(catalog)) if name.startswith(("aten.", "torch."))
        ]

    needs = (
        rf"^(?=[\w .,?`'-]{{1,100}}$)(?!.*(?:does not|cannot|is not|not (?:impl|supp)))(?=.* ).*(?<![\w])(?:{words})"
    )
    return KnownError(label, _ANY_WORD, names, answers, needs=needs, reads="name")


def _about_mode(mode: RunMode, catalog: Catalog, name: str) -> Answer | None:
    if not (found := in_mode(catalog, name, mode)):
        return None
    reason = cut(found.first.message.partition(" Explanation")[0]).rstrip(".")
    lines = {
        "runs": "It does not break the graph of torch.compile." if mode == COMPILE else f"It runs {how_in(mode)}.",
        "loops": _LOOPS,
        "breaks": "It breaks the graph of torch.compile by default: "
        + ("a size or a number that it gives depends on the data." if found.can_be_captured else f"{reason}."),
        "raises": f"It raises {how_in(mode)}" + (f": {reason}." if mode in HOW else "."),
    }
    line = lines[found.outcome]
    if other := found.exception:
        line += f" It {InMode(mode, [other]).outcome} for {call_label(other.call)}."
    cures = () if found.outcome == "runs" else cures_in(mode, name, found.can_be_captured)
    return Answer(_kind_of(name), name, line, cures=cures)


def _about_determinism(catalog: Catalog, name: str) -> Answer:
    said = [
        f"PyTorch lists {each.name} as not deterministic{f' {each.condition}'.rstrip()}. "
        f"With torch.use_deterministic_algorithms it then {'raises' if each.raises else 'is'}."
        for each in nondeterminism_of(catalog, name)
    ]
    unlisted = "PyTorch's list of what is not deterministic does not name it. It may still call something on that list."
    return Answer(_kind_of(name), name, " ".join(said) or unlisted)


def _kind_of(name: str) -> str:
    return "api" if name.startswith("torch.") else "op"


QUESTIONS = (
    *(_question(mode.title, words, partial(_about_mode, mode)) for mode, words in WORDS.items()),
    _question("determinism", r"(?:[Nn]on-?)?[Dd]eterminis|[Rr]eproducib", _about_determinism),
)
