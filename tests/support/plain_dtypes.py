"""A plain script for one cell of the dtype table. It shares no code with the extractor, and makes its own values.

``python tests/support/plain_dtypes.py RECORDED_FILE [CELLS [SEED]]`` prints each cell on which the two disagree.
"""

import json
import math
import random
import re
import sys
import warnings
from pathlib import Path

import torch

SHORT = {"f32": torch.float32, "i64": torch.int64, "i32": torch.int32, "bool": torch.bool}
INDICES = re.compile(r"ind(ex|ices)|offsets|target|lengths|repeats|pivots|sizes|mask$|condition")
TENSOR = re.compile(r"\b(f32|i64|i32|bool)\[([\d, ]*)\](?: strides \[[\d, ]*\])?")


class Slot:
    def __init__(self, short, shape):
        self.dtype, self.shape = SHORT[short], shape


def parsed(text):
    text = re.sub(r"(\w+)=", r"'\1': ", TENSOR.sub(r"Slot('\1', [\2])", text))
    return eval("{" + text + "}", {"Slot": Slot, "torch": torch, "inf": math.inf})


def made(name, value, usual, dtype):
    if isinstance(value, list):
        return [made(name, each, usual, dtype) for each in value]
    if isinstance(value, torch.dtype):
        return dtype if value == usual else value
    if not isinstance(value, Slot):
        return value
    if value.dtype != usual or (not usual.is_floating_point and INDICES.search(name)):
        return torch.full(value.shape, int("pivots" in name), dtype=value.dtype)
    values = (
        torch.rand(value.shape) * 0.3 + 0.3 if dtype.is_floating_point or dtype.is_complex else torch.ones(value.shape)
    )
    if (
        len(value.shape) > 1
        and value.shape[-1] == value.shape[-2] > 1
        and (dtype.is_floating_point or dtype.is_complex)
    ):
        values = values / 10 + torch.eye(value.shape[-1]) * 0.8
    return values.to(dtype)


def overload(name):
    namespace, operator, last = name.split(".")
    return getattr(getattr(getattr(torch.ops, namespace), operator), last)


def runs(name, text, dtype):
    """Whether the call in ``text`` runs once its data has this dtype."""
    op, given = overload(name), parsed(text)
    schema = {each.name: each for each in op._schema.arguments}
    outs = [key for key, each in schema.items() if each.is_out]
    slots = [
        each
        for key, value in given.items()
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, Slot) and key not in outs
    ]
    usual = torch.float32 if not slots or any(each.dtype == torch.float32 for each in slots) else slots[0].dtype
    dtype = dtype or usual
    arguments = {key: made(key, value, usual, dtype) for key, value in given.items()}
    if not slots and "dtype" in schema:
        arguments["dtype"] = dtype
    if not (dtype.is_floating_point or dtype.is_complex):
        for key, value in given.items():
            if "number" in str(schema[key].type) and isinstance(value, int | float | list):
                number = True if dtype == torch.bool and op._schema.is_mutable else 2
                arguments[key] = [number] * len(value) if isinstance(value, list) else number
    choices = [arguments]
    if slots:
        # The caller of an out= overload picks a dtype for it that suits the result.
        for kind in (
            dtype,
            torch.float32,
            torch.float64,
            torch.int64,
            torch.float16,
            torch.complex128,
            torch.complex64,
        ):
            choices.append(arguments | {key: made(key, given[key], usual, kind) for key in outs}) if outs else None
    for choice in choices:
        try:
            op(
                *(choice.get(key, each.default_value) for key, each in schema.items() if not each.kwarg_only),
                **{key: value for key, value in choice.items() if schema[key].kwarg_only},
            )
        except Exception:
            continue
        return True
    return False


def can_rebuild(name, text):
    """The text gives shapes and no values, so a call that needs particular values is beyond this script."""
    try:
        return runs(name, text, None)
    except (NameError, SyntaxError):
        return False


def check(support, count, seed):
    """The cells on which they disagree, and how many were drawn again."""
    cells = [
        (name, row.get("inputs", ""), dtype, result)
        for name, row in sorted(support.items())
        for result in row.get("results", ())
        for dtype in result["dtypes"]
        if "outcome" in result and not result.get("depends_on_cpu")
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
        claimed = result["outcome"] != "raises" and not result.get("ordinary_raises")
        if runs(name, text, getattr(torch, dtype)) != claimed:
            wrong.append([name, dtype, result["outcome"], result.get("note", ""), text])
    return {"compared": compared, "passed_over": passed_over, "wrong": wrong}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # They register operators.
    import torch._inductor.inductor_prims
    import torch.ao.quantization.fx._decomposed

    file, count, seed = [*sys.argv[1:], *("300", "0")[len(sys.argv) - 2 :]]
    print(json.dumps(check(json.loads(Path(file).read_text())["dtypes"]["support"], int(count), int(seed))))
