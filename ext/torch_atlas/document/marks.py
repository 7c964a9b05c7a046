"""Every badge has a sign and a word as well as a colour, and the legend explains them all."""

from typing import Literal, NamedTuple

from torch_atlas.document.elements import Mark

#: A mark that is "apart" differs from any other. One with no verdict differs from none.
Verdict = Literal["", "works", "fails", "apart"]
_VERDICT_OF_TONE: dict[str, Verdict] = {"good": "works", "neutral": "", "caution": "fails", "bad": "fails"}


class Style(NamedTuple):
    sign: str
    label: str
    #: Declared marks are outlined, observed ones filled, and unknown ones dashed.
    evidence: Literal["declared", "observed", "unknown"]
    tone: Literal["good", "neutral", "caution", "bad"]
    meaning: str
    #: What it counts as when columns are compared, where that does not follow from its tone.
    verdict: Verdict = ""


MARKS = {
    "core": Style("◆", "Core ATen", "declared", "good", "The overload carries PyTorch's core tag."),
    "not-core": Style("◇", "not core", "declared", "caution", "The overload is outside the Core ATen operator set."),
    "outside": Style("◇", "", "declared", "caution", "After a name: the overload is outside Core ATen."),
    "declared": Style(
        "○", "declared", "declared", "neutral", "A registry lists it. That does not show that it runs.", "works"
    ),
    "differs": Style(
        "≠", "differs", "declared", "caution", "The backends that list the pattern do not agree on it.", "apart"
    ),
    "native": Style("◆", "native", "declared", "good", "The op set lists the overload."),
    "quantized": Style("✓", "quantized", "observed", "good", "A probe ran it in quantized kernels."),
    "fused": Style("✓", "fused", "observed", "good", "A probe ran several parts as one quantized kernel."),
    "float": Style("≈", "stays float", "observed", "caution", "A probe ran, but in float kernels."),
    "raises": Style("✗", "raises", "observed", "bad", "We ran it, and it ended with an error."),
    "wrong": Style("✗", "wrong output", "observed", "bad", "A probe ran, but its output was mostly noise."),
    "matches": Style("✓", "matches eager", "observed", "good", "The results equalled eager mode's on our examples."),
    "mismatch": Style("≠", "differs from eager", "observed", "bad", "A result differed from eager mode's."),
    "declines": Style("↷", "declines", "observed", "neutral", "The entry returned NotImplemented for our examples."),
    "reachable": Style("↓", "reachable", "observed", "good", "Decompositions turned it into operators of the op set."),
    "missing": Style("✗", "missing", "observed", "bad", "It is not in the op set, and does not decompose into it."),
    "unknown": Style("?", "not run", "unknown", "neutral", "We have no result. That does not mean unsupported."),
}


def new_mark(kind: str, style: Style) -> Mark:
    """Register a mark that one feature alone uses. Call it as the feature is imported, so the legend lists it."""
    if MARKS.setdefault(kind, style) != style:
        raise ValueError(f"There is another mark called {kind!r}.")
    return Mark(kind)


def sorted_marks() -> list[tuple[str, Style]]:
    """List the marks by their evidence, then from good to bad, then by label, whatever order they were imported in."""
    tones = list(_VERDICT_OF_TONE)
    return sorted(MARKS.items(), key=lambda each: (each[1].evidence, tones.index(each[1].tone), each[1].label, each[0]))


def label_of(mark: Mark) -> str:
    return mark.label or MARKS[mark.kind].label


def verdict_of(mark: Mark) -> Verdict:
    """Say whether a mark counts as working when columns are compared. What is unknown counts as neither."""
    style = MARKS[mark.kind]
    return "" if style.evidence == "unknown" else style.verdict or _VERDICT_OF_TONE[style.tone]


def core_mark(core: bool) -> Mark:
    return Mark("core" if core else "not-core")
