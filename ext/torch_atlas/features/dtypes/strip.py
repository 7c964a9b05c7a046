"""Turns what is known of some dtypes into a strip of marks with notes, and finds the cast that makes a call run."""

from typing import NamedTuple

from torch_atlas.core.catalog import Slot
from torch_atlas.document.elements import Mark, Target
from torch_atlas.document.marks import Style, new_mark
from torch_atlas.features.dtypes.records import DEVICES, DTYPES, DtypeResult, DtypeSupport
from torch_atlas.observe.observation import Outcome

_RUNS = Style("✓", "runs", "observed", "good", "Every call that we tried in this dtype ran on the CPU.")
_SOME = Style(
    "◐", "runs on some inputs", "observed", "caution", "In this dtype one call ran and another raised.", "works"
)
_AS_CUDA = Style("~", "assumed as on CUDA", "unknown", "neutral", "PyTorch's tests reuse CUDA's dtypes for the device.")
_FAILING = Style(
    "!",
    "declared, but a test fails",
    "declared",
    "neutral",
    "PyTorch's tests list the dtype for the device, and expect a sample to raise or to differ. Other calls may work.",
)
_NO_GRADIENT = Style(
    "–", "no gradient", "observed", "neutral", "The call ran, but no result of it takes a gradient.", "fails"
)

_LIKE_CPU = "On the device, the ordinary call gave the results of that machine's CPU."
_UNCOMPARED = "It ran on the device. Its results are random, not unique or beyond the CPU, so they were not compared."
_UNLIKE_CPU = "On the device, the ordinary call gave other results than that machine's CPU."
_CRASHES = "The call ended the process, or left the device unusable."
_NO_DTYPE = "A tensor of this dtype cannot be put on the device, whatever the operator."

#: By the character that stands for each in a grid.
MARKS = {
    "r": new_mark("dtype-runs", _RUNS),
    "s": new_mark("dtype-some", _SOME),
    "x": Mark("raises"),
    "n": new_mark("dtype-no-gradient", _NO_GRADIENT),
    "d": Mark("declared"),
    "f": new_mark("dtype-failing", _FAILING),
    "a": new_mark("dtype-assumed", _AS_CUDA),
    "u": Mark("unknown", "unknown"),
    "m": new_mark("device-matches", Style("=", "matches the CPU", "observed", "good", _LIKE_CPU)),
    "c": new_mark("device-runs", Style("≈", "runs, not compared", "observed", "good", _UNCOMPARED)),
    "w": new_mark("device-differs", Style("≠", "differs from the CPU", "observed", "bad", _UNLIKE_CPU)),
    "k": new_mark("device-crashes", Style("↯", "crashes", "observed", "bad", _CRASHES)),
    "t": new_mark("device-lacks-dtype", Style("∅", "no such dtype there", "observed", "caution", _NO_DTYPE)),
}
_KEYS: dict[Outcome, str] = {"runs": "r", "some": "s", "raises": "x", "not-run": "u"}
UNKNOWN = "u" * len(DTYPES)
LAYERS = ("CPU", "CPU backward", *DEVICES)
_FLOATS = ("float32", "float64")


class DeviceLayer(NamedTuple):
    """This is a line of marks from a report, with a key of MARKS and a note for each dtype. Both may be empty."""

    title: str
    keys: str
    notes: tuple[str, ...]


#: Each report gives the same layers for every overload and Python name.
DEVICE_LAYERS = Slot[Target, DeviceLayer]()


def outcome_mark(outcome: Outcome) -> Mark:
    return Mark("unknown") if outcome == "not-run" else MARKS[_KEYS[outcome]]


def layers_of(support: DtypeSupport) -> tuple[str, ...]:
    """Return the marks of each of LAYERS. Any but the first is empty where it would say nothing."""
    results = {dtype: each for each in support.results for dtype in each.dtypes}
    forward = "".join([_KEYS[results[dtype].plain_outcome] if dtype in results else "u" for dtype in DTYPES])
    backward = ""
    if any(each.backward and each.backward.plain_outcome != "not-run" for each in support.results):
        backward = "".join([_backward_key(results.get(dtype)) for dtype in DTYPES])
    return forward, backward, *(_declared_keys(support, device) for device in DEVICES)


def notes_of(support: DtypeSupport) -> tuple[tuple[str, ...], ...]:
    """Return the forward and the backward note of each dtype on the CPU, with placeholders for the dtype."""
    notes = {
        dtype: (_note(each), each.backward.message if each.backward else "")
        for each in support.results
        for dtype in each.dtypes
    }
    return tuple(zip(*(notes.get(dtype, (support.run.message, "")) for dtype in DTYPES), strict=True))


def other_call_opening(result: DtypeResult) -> str:
    return "The ordinary call raises; it runs with" if result.ordinary_raises else "It raises with"


def _note(result: DtypeResult) -> str:
    sentences = (
        result.outputs and f"It gives {', '.join(result.outputs)}{result.note and f' ({result.note})'}.",
        result.other_arguments and f"{other_call_opening(result)} {result.other_arguments}.",
        result.depends_on_cpu and "On another CPU this may differ.",
        result.message,
    )
    return " ".join(each for each in sentences if isinstance(each, str) and each)


def _backward_key(result: DtypeResult | None) -> str:
    if result is None or result.plain_outcome not in ("runs", "some"):
        return "u"
    return _KEYS[result.backward.plain_outcome] if result.backward else "n"


def _declared_keys(support: DtypeSupport, device: str) -> str:
    listed, key = support.declared.dtypes.get(device, ()), "a" if device in support.declared.inherited else "d"
    keys = dict.fromkeys(listed, key) | dict.fromkeys(support.declared.failing.get(device, ()), "f")
    return "".join([keys.get(dtype, "u") for dtype in DTYPES]) if listed else ""


def working(support: DtypeSupport) -> list[str]:
    """List the dtypes in which the typical call runs."""
    results = (each for each in support.results if each.plain_outcome in ("runs", "some") and not each.ordinary_raises)
    found = {dtype for each in results for dtype in each.dtypes}
    return [dtype for dtype in support.outcomes if dtype in found]


def cast_for(dtype: str, runs: list[str]) -> str:
    """Choose the one of ``runs`` that keeps the kind of data or holds its values, unless each would lose a part."""
    real = _FLOATS if "float" in dtype else ("int64", *_FLOATS)
    choices = ("complex64", "complex128") if dtype.startswith("complex") else real
    return next((each for each in choices if each in runs), "")


def cast_code(dtype: str) -> str:
    return f".to(torch.{dtype})"
