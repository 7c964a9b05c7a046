"""Holds what the answers to errors and to questions share: the words for each mode, and what to do in it."""

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.cures import Cure
from torch_atlas.features.modes.index import InMode, of_name, of_overload
from torch_atlas.features.modes.records import (
    CAPTURE_SETTINGS,
    COMPILE,
    FORWARD_AD,
    JAGGED,
    META,
    SPARSE_COO,
    SPARSE_CSR,
    VMAP,
    RunMode,
)
from torch_atlas.features.operators.index import all_operators, all_overloads
from torch_atlas.features.operators.usage import used_by
from torch_atlas.features.python_api.index import all_names
from torch_atlas.features.runtimes.cures.library import advised_substitutes

_CAPTURE = Cure(
    f"set {' and '.join(CAPTURE_SETTINGS)} in torch._dynamo.config",
    "\n".join(f"torch._dynamo.config.{each} = True" for each in CAPTURE_SETTINGS),
    checked=True,
)
_DENSE = "give it a dense tensor, with x.to_dense()"
ADVICE = {
    VMAP: "write it with operators that vmap takes, or call it in a loop outside vmap",
    FORWARD_AD: "take the derivative with torch.autograd.functional.jvp, which uses the backward twice",
    META: "run this step on a real tensor, or give the operator a fake kernel with torch.library.register_fake",
    COMPILE: "move the call out of the compiled function",
    SPARSE_COO: _DENSE,
    SPARSE_CSR: _DENSE,
    JAGGED: "call it on x.values(), on each tensor of x.unbind(), or on x.to_padded_tensor(0.0)",
}
_PLAIN_ATTENTION = "run attention under torch.nn.attention.sdpa_kernel(SDPBackend.MATH)"
#: What to do under vmap, by a phrase of the message.
_UNDER_VMAP = {
    "running_mean or running_var": "call eval() on the model, or make the layer with track_running_stats=False",
    "dynamic shape": "keep the size of the result fixed, as with torch.where(mask, x, 0) in place of x[mask]",
    ".item()": "keep the value as a tensor, and choose with torch.where",
}
#: The words by which a question, or a traceback, speaks of each mode.
WORDS = {
    VMAP: r"vmap|[Bb]atching rule|BatchedTensor|[Bb]atched tensor",
    FORWARD_AD: r"[Ff]orward.(?:mode.)?(?:AD|ad\b|auto)|jvp|jacfwd|tangent",
    META: r"\b[Mm]eta\b|_meta\b",
    COMPILE: r"[Gg]raph.break|\bbreaks?\b|[Cc]ompil|[Dd]ynamo|Explanation:",
    SPARSE_COO: r"[Ss]parse(?! ?(?:CSR|[Cc]sr))",
    SPARSE_CSR: r"[Ss]parse(?! COO)|CSR|\bcsr",
    JAGGED: r"[Jj]agged|[Nn]ested|\bNJT|\bNT\b|ragged",
}
HOW = {VMAP: "under vmap", FORWARD_AD: "under forward AD", META: "on the meta device", COMPILE: "under torch.compile"}


def how_in(mode: RunMode) -> str:
    return HOW.get(mode, f"on {mode.title} tensors")


def cures_in(mode: RunMode, name: str, can_be_captured: bool = False, message: str = "") -> tuple[Cure, ...]:
    if mode == VMAP and (advice := [Cure(text) for sign, text in _UNDER_VMAP.items() if sign in message]):
        return tuple(advice)
    if can_be_captured and mode == COMPILE:
        return (_CAPTURE,)
    if "attention" in name.lower() and mode in (VMAP, FORWARD_AD):
        return (Cure(_PLAIN_ATTENTION),)
    substitutes = advised_substitutes(name) if mode in (VMAP, FORWARD_AD) else ()
    return *substitutes, Cure(ADVICE[mode])


def in_mode(catalog: Catalog, name: str, mode: RunMode) -> InMode | None:
    """Return what a Python name or an overload did in a mode, or what the most used overload of an operator did."""
    if name in all_names(catalog):
        every = [of_name(catalog, name)]
    elif name in all_overloads(catalog):
        every = [of_overload(catalog, all_overloads(catalog)[name])]
    else:
        overloads = sorted(all_operators(catalog).get(name, ()), key=lambda each: -used_by(each.name))
        every = [of_overload(catalog, each) for each in overloads]
    return next((each for found in every for each in found if each.mode == mode and each.calls), None)
