"""Holds the marks of runtimes, and sums up the results of a target's calls in one of them."""

from collections.abc import Sequence

from torch_atlas.document.elements import Mark
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.runtimes.records import EAGER_FALLBACK
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.observe.observation import Observation, Outcome

_SOME_FAIL = "A runtime took the ordinary call, and not all others."
_SOME_WORK = "A runtime failed on the ordinary call, and took another."
_SOME_TAKEN = "A runtime left the ordinary call to other kernels, and took another itself."
_RANDOM = "A runtime ran it. Its results are random or unspecified, so we did not compare them."
_LEFT = "It ran, but wholly or partly in ExecuTorch's portable kernels for a delegate, or in eager ones for a compiler."
_CONVERTS = Style("→", "converts", "observed", "good", "A converter took it. We could not run the result.")
_EAGER = Style("◇", "eager fallback", "declared", "neutral", "The compiler calls the eager kernel for it.", "works")
_BY_TABLE = Style("↓", "decomposed", "declared", "good", "The runtime's table turns it into overloads that it lists.")
_UNLISTED = "The runtime lists neither it nor all that its table leaves."

UNKNOWN, PARTLY, SELDOM, PARTLY_LEFT = "?", "p", "q", "s"
#: The marks go by the character that stands for each in a grid.
MARKS = {
    "m": Mark("matches"),
    "u": new_mark("uncompared", Style("≈", "runs", "observed", "good", _RANDOM)),
    "c": new_mark("converts", _CONVERTS),
    PARTLY: new_mark("partly", Style("!", "fails for some arguments", "observed", "caution", _SOME_FAIL, "works")),
    PARTLY_LEFT: new_mark("partly-left", Style("↝", "falls back for some", "observed", "caution", _SOME_TAKEN)),
    "b": new_mark("falls-back", Style("↷", "falls back", "observed", "caution", _LEFT)),
    SELDOM: new_mark("seldom", Style("‼", "works for other arguments", "observed", "bad", _SOME_WORK)),
    "d": Mark("mismatch"),
    "x": Mark("raises"),
    "n": Mark("native"),
    "e": new_mark("eager-fallback", _EAGER),
    "r": new_mark("by-table", _BY_TABLE),
    "-": new_mark("unlisted", Style("–", "not listed", "declared", "caution", _UNLISTED)),
    UNKNOWN: Mark("unknown"),
}
_OF_OUTCOME: dict[Outcome, str] = {
    "matches": "m",
    "runs": "u",
    "converts": "c",
    "falls-back": "b",
    "differs": "d",
    "raises": "x",
}
_OF_STATUS = {"native": "n", "reachable": "r", "missing": "-", "unknown": UNKNOWN}


def declared_key(standing: Standing) -> str:
    return "e" if standing.note == EAGER_FALLBACK else _OF_STATUS[standing.status]


def key_of(result: Observation) -> str:
    return _OF_OUTCOME.get(result.plain_outcome, UNKNOWN)


def is_taken(result: Observation) -> bool:
    """Say whether the runtime did the whole call itself, and did it right as far as we can tell."""
    return result.outcome in ("matches", "runs", "converts")


def is_notable(result: Observation) -> bool:
    return result.fails or result.outcome == "falls-back"


def summary_key(results: Sequence[Observation]) -> str:
    """Sum up the results of a target's calls, the ordinary one first. It fails only if every call that ran does."""
    first, *others = results or [Observation()]
    if first.fails:
        return SELDOM if any(is_taken(each) or each.outcome == "falls-back" for each in others) else key_of(first)
    if first.outcome == "falls-back":
        return PARTLY_LEFT if any(map(is_taken, others)) else key_of(first)
    return PARTLY if is_taken(first) and any(each.fails for each in others) else key_of(first)
