"""The marks of a support table, each by the character that stands for it in a grid."""

from torch_atlas.document.elements import Mark
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.runtimes.records import EAGER_FALLBACK
from torch_atlas.features.runtimes.standings import Standing
from torch_atlas.observe.observation import Outcome

UNKNOWN, PARTLY = "?", "p"
MARKS = {
    "m": Mark("matches"),
    PARTLY: new_mark(
        "partly",
        Style(
            "!",
            "fails for some arguments",
            "observed",
            "caution",
            "A runtime took the ordinary call, and not all others.",
            "works",
        ),
    ),
    "u": new_mark(
        "uncompared",
        Style(
            "≈",
            "runs",
            "observed",
            "good",
            "A runtime ran it. Its results are random or unspecified, so we did not compare them.",
        ),
    ),
    "c": new_mark(
        "converts", Style("→", "converts", "observed", "good", "A converter took it. We could not run the result.")
    ),
    "b": new_mark(
        "falls-back",
        Style("↷", "not delegated", "observed", "caution", "The delegate left it, or part of it, to other kernels."),
    ),
    "d": Mark("mismatch"),
    "x": Mark("raises"),
    "n": Mark("native"),
    "e": new_mark(
        "eager-fallback",
        Style("◇", "eager fallback", "declared", "neutral", "The compiler calls the eager kernel for it.", "works"),
    ),
    "r": new_mark(
        "by-table",
        Style("↓", "decomposed", "declared", "good", "The runtime's table turns it into overloads that it lists."),
    ),
    "-": new_mark(
        "unlisted",
        Style("–", "not listed", "declared", "caution", "The runtime lists neither it nor all that its table leaves."),
    ),
    UNKNOWN: Mark("unknown"),
}
OF_OUTCOME: dict[Outcome, str] = {
    "matches": "m",
    "runs": "u",
    "converts": "c",
    "falls-back": "b",
    "differs": "d",
    "raises": "x",
    "not-run": UNKNOWN,
}
_OF_STATUS = {"native": "n", "reachable": "r", "missing": "-", "unknown": UNKNOWN}


def declared_key(standing: Standing) -> str:
    return "e" if standing.note == EAGER_FALLBACK else _OF_STATUS[standing.status]
