"""A plain script for one cell of the dtype table. It shares no code with the extractor, and makes its own values.

``python tests/support/plain_dtypes.py RECORDED_FILE [CELLS [SEED]]`` prints each cell on which the two disagree.
"""

import contextlib
import itertools
import json
import math
import random
import re
import sys
import warnings
from pathlib import Path

import msgspec
import torch

from torch_atlas.calls.call import Call

SHORT = {"f32": torch.float32, "i64": torch.int64, "i32": torch.int32, "bool": torch.bool}
INDICES = re.compile(r"ind(ex|ices)|offsets|target|lengths|repeats|pivots|sizes|mask$|condition")
PLACES = re.compile(r"ind(ex|ices)|offsets|target|zero_point")
TENSOR = re.compile(r"\b(f32|i64|i32|bool)\[([\d, ]*)\](?: strides \[[\d, ]*\])?")


class Slot:
    def __init__(self, short, shape):
        self.dtype, self.shape = SHORT[short], shape


def parsed(text):
    text = re.sub(r"(\w+)=", r"'\1': ", TENSOR.sub(r"Slot('\1', [\2])", text))
    return eval("{" + text + "}", {"Slot": Slot, "torch": torch, "inf": math.inf})


def is_float(dtype):
    return dtype.is_floating_point or dtype.is_complex


def made(name, value, usual, dtype):
    if isinstance(value, list):
        return [made(name, each, usual, dtype) for each in value]
    if isinstance(value, torch.dtype):
        return dtype if value == usual else value
    if not isinstance(value, Slot):
        return value
    if value.dtype != usual or (not is_float(usual) and INDICES.search(name)):
        return torch.full(value.shape, 0 if PLACES.search(name) else 1, dtype=value.dtype)
    values = torch.rand(value.shape) * 0.3 + 0.3 if is_float(dtype) else torch.ones(value.shape)
    if len(value.shape) > 1 and value.shape[-1] == value.shape[-2] > 1 and is_float(dtype):
        values = values / 10 + torch.eye(value.shape[-1]) * 0.8
    return values.to(dtype)


def overload(name):
    namespace, operator, last = name.split(".")
    return getattr(getattr(getattr(torch.ops, namespace), operator), last)


def result_dtypes(dtype):
    """Those that a caller might give an out= tensor."""
    if dtype.is_complex:
        return [dtype, dtype.to_real()]
    return [dtype] if dtype.is_floating_point else [dtype, torch.int64, torch.float32]


def runs(name, text, dtype, note=""):
    """Whether the call in ``text`` runs once its data has this dtype. ``note`` is the condition that the page adds."""
    op, given = overload(name), parsed(text)
    schema = {each.name: each for each in op._schema.arguments}
    outs = [key for key, each in schema.items() if each.is_out]
    slots = {key: value[0] if isinstance(value, list) and value else value for key, value in given.items()}
    slots = {key: value for key, value in slots.items() if isinstance(value, Slot)}
    inputs = [value for key, value in slots.items() if key not in outs]
    is_factory = not isinstance(given.get("self"), Slot | list) and not any(each.shape for each in inputs)
    kinds = [each.dtype for each in inputs or slots.values()]
    usual = torch.float32 if torch.float32 in kinds or not kinds else kinds[0]
    dtype = dtype or usual
    arguments = {key: made(key, value, usual, dtype) for key, value in given.items()}
    if "layout" in schema and "dtype" in schema and "self" not in schema:
        arguments["dtype"] = dtype
    for key, value in given.items():
        if not is_float(dtype) and "number" in str(schema[key].type) and isinstance(value, int | float | list):
            number = True if dtype == torch.bool and op._schema.is_mutable and not outs else 2
            arguments[key] = [number] * len(value) if isinstance(value, list) else number
    if kept := re.fullmatch(r"with (.+) in (\w+)", note):
        arguments |= {key: made(key, given[key], usual, getattr(torch, kept[2])) for key in kept[1].split(", ")}
    elif note:
        arguments |= {key: value for key, value in {"low": 0, "from": 0, "high": 2, "to": 2}.items() if key in given}
    for choice in itertools.product([dtype] if is_factory else result_dtypes(dtype), repeat=min(len(outs), 4)):
        arguments |= {key: made(key, given[key], usual, kind) for key, kind in zip(outs, choice, strict=False)}
        positional = [arguments.get(key, each.default_value) for key, each in schema.items() if not each.kwarg_only]
        with contextlib.suppress(Exception):
            op(*positional, **{key: value for key, value in arguments.items() if schema[key].kwarg_only})
            return True
    return False


def can_rebuild(name, text):
    """The text gives shapes and no values, so a call that needs particular values is beyond this script."""
    try:
        return runs(name, text, None)
    except (NameError, SyntaxError):
        return False


def check(survey, count, seed):
    """The cells on which they disagree, and how many were drawn again."""
    calls = {name: each["calls"][0] for name, each in survey["targets"].items() if "calls" in each}
    observed = {key: each for report in survey["reports"] for key, each in report["observations"]["dtypes"].items()}
    cells = [
        (name, call.text, dtype, result)
        for name, call in sorted((name, msgspec.convert(each, Call)) for name, each in calls.items())
        for result in observed[call.id]["results"]
        for dtype in result["dtypes"]
        if result.get("outcome") in ("runs", "some", "raises", "crashes") and not result.get("depends_on_cpu")
    ]
    random.Random(seed).shuffle(cells)
    torch.manual_seed(seed)
    wrong, compared, passed_over = [], 0, 0
    for name, text, dtype, result in cells:
        if compared == count:
            break
        if not can_rebuild(name, text):
            passed_over += 1
            continue
        compared += 1
        claimed = result["outcome"] in ("runs", "some") and not result.get("ordinary_raises")
        if runs(name, text, getattr(torch, dtype), result.get("note", "")) != claimed:
            wrong.append([name, dtype, result["outcome"], result.get("note", ""), text])
    return {"compared": compared, "passed_over": passed_over, "wrong": wrong}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # They register operators.
    import torch._inductor.inductor_prims
    import torch._prims
    import torch.ao.quantization.fx._decomposed

    file, count, seed = [*sys.argv[1:], *("300", "0")[len(sys.argv) - 2 :]]
    print(json.dumps(check(json.loads(Path(file).read_text())["dtypes"], int(count), int(seed))))
