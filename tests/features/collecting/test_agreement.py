"""When a device's result counts as wrong. The results are made by hand, as a GPU might give them."""

import pytest
import torch

from torch_atlas.calls.call import Call
from torch_atlas.features.dtypes.device_records import DeviceCall
from torch_atlas.features.dtypes.extract.agreement import Reference, judged
from torch_atlas.features.dtypes.extract.casting import PLAIN
from torch_atlas.features.dtypes.extract.python_names import castable


def outcome(expression, values, actual, overload="", dtype=torch.float32):
    call = castable(text := Call("", expression=expression, inputs={"x": f"torch.tensor({values})"}))
    return judged([actual], Reference(DeviceCall(text, (overload,)), call, dtype, PLAIN, call.run)).outcome


@pytest.mark.parametrize(
    ("dtype", "actual", "expected"),
    [
        (torch.float32, [2.0005, 4.0], "matches"),
        (torch.float32, [2.01, 4.0], "differs"),
        (torch.float32, [float("nan"), 4.0], "differs"),
        (torch.float32, [2.0, 4.0, 6.0], "differs"),
        (torch.float64, [2.0005, 4.0], "differs"),
        (torch.bfloat16, [2.0625, 4.0], "matches"),
        (torch.bfloat16, [3.0, 4.0], "differs"),
        (torch.int64, [2, 4], "matches"),
        (torch.int64, [2, 5], "differs"),
    ],
)
def test_the_tolerance_goes_by_the_dtype(dtype, actual, expected):
    assert outcome("x + x", [1.0, 2.0], torch.tensor(actual, dtype=dtype), dtype=dtype) == expected


@pytest.mark.parametrize(("values", "expected"), [([1.0, 1.0], "runs"), ([1.0, 2.0], "differs")])
def test_another_order_is_wrong_only_if_there_is_no_tie(values, expected):
    assert outcome("x.argsort()", values, torch.tensor([1, 0]), "aten.argsort.default") == expected


def test_an_eigenvector_may_have_either_sign():
    flipped = -torch.eye(2)
    assert outcome("torch.linalg.eigh(x)[1]", [[1.0, 0.0], [0.0, 2.0]], flipped, "aten.linalg_eigh.default") == "runs"


def test_a_device_is_not_wrong_for_being_more_exact_than_the_cpu():
    # In bfloat16, 256 + 1 is 256.
    exact = torch.tensor([1.0], dtype=torch.bfloat16)
    assert outcome("x[:1] + x[1:] - x[:1]", [256.0, 1.0], exact, dtype=torch.bfloat16) == "runs"
