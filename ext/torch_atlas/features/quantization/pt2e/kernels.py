"""Tells, from the kernels of a lowered model, whether the pattern itself ran in int8."""

import re

from torch_atlas.features.quantization.pt2e.records import IN_FLOAT, NO_LAYER, Cell

_EIGHT_BITS = re.compile(r"int8$")
_OF_A_LAYER = re.compile(r"conv(?!ert)|linear|FullyConnected|\.(add|b)?mm\.", re.IGNORECASE)
_ONLY_MOVES_DATA = re.compile(r"convert_element_type|clone|copy\.|Transpose$|Reshape$")


def own_kernels(cell: Cell) -> list[tuple[str, str]]:
    """Without those of the neighbours, which run first and last."""
    kernels = list(cell.lowered.kernels) if cell.lowered else []
    if cell.neighbours:
        layers = [place for place, (name, _) in enumerate(kernels) if _OF_A_LAYER.search(name)]
        before = sum(each != NO_LAYER for each in cell.neighbours[:-1])
        theirs = {*layers[:before], *(layers[-1:] if cell.neighbours[-1] != NO_LAYER else ())}
        kernels = [each for place, each in enumerate(kernels) if place not in theirs]
    return kernels


def runs_in_int8(cell: Cell) -> bool | None:
    """None unless it was lowered and run. A pattern with no kernel of its own goes by its neighbours'."""
    if cell.lowered is None or cell.lowered.raised:
        return None
    own = own_kernels(cell)
    if working := [dtype for name, dtype in own if not _ONLY_MOVES_DATA.search(name)]:
        return any(map(_EIGHT_BITS.search, working))
    dtypes = [dtype for _, dtype in own or cell.lowered.kernels]
    # A view leaves no kernel at all, and the quantizer may have had no part in that.
    return bool(dtypes) and all(map(_EIGHT_BITS.search, dtypes)) and (cell.is_quantized or bool(own))


def is_partly_float(cell: Cell) -> bool:
    """The kernels decide where we have them: a compiler may fuse more than its quantizer marks, or less."""
    if runs_in_int8(cell) is None:
        return cell.detail.startswith(IN_FLOAT)
    return any(dtype.startswith("f") and not _ONLY_MOVES_DATA.search(name) for name, dtype in own_kernels(cell))


def is_fused(cell: Cell) -> bool:
    return cell.outcome == "fused" and not is_partly_float(cell)
