import enum
from dataclasses import dataclass
from typing import Any

import pytest
import torch

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.op_sets.extract import extract
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.worker import user_code

ADD, MUL = torch.ops.aten.add.Tensor, torch.ops.aten.mul.Tensor
Status = enum.Enum("Status", "SUPPORTED NOT_SUPPORTED")


@dataclass
class Kernel:
    run: Any = len
    supported: bool = True
    dtypes: Any = ()
    op: Any = None


@pytest.fixture
def entries(monkeypatch):
    def read(value, options=""):
        monkeypatch.setattr(user_code, "resolve", lambda target, setting: value)
        return extract(OP_SETS.request("a", Project().with_settings(op_sets={"a": f"mine:OPS{options}"}))).entries

    return read


@pytest.mark.parametrize(
    "value",
    [
        {ADD: True, MUL: False},
        {ADD: len, MUL: False},
        {ADD: len, MUL: None},
        {ADD: "npu_add", MUL: "unsupported"},
        {ADD: Status.SUPPORTED, MUL: Status.NOT_SUPPORTED},
        {ADD: {"supported": True}, MUL: {"supported": False}},
        {ADD: len, MUL: Kernel(supported=False)},
        {ADD: Kernel(), MUL: [Kernel(supported=False)]},
        {ADD: {torch.float32}, MUL: set()},
        {ADD: len, MUL: []},
        {ADD: len, MUL: "host"},
        {ADD: "npu_add", MUL: "parked"},
        {"supported": [ADD], "unsupported": {MUL}},
        [Kernel(op=ADD), Kernel(op=MUL, supported=False)],
        [{"op": ADD}, {"op": MUL, "supported": False}],
        [(ADD, True), (MUL, False)],
    ],
    ids=range(16),
)
def test_a_value_may_deny_its_operator(entries, value):
    found = [(entry.text, entry.supported) for entry in entries(value)]
    assert found == [("aten.add.Tensor", True), ("aten.mul.Tensor", False)]


@pytest.mark.parametrize(
    "values", [(len, lambda: 0), (None, None), (None, ((torch.float32,), {})), (0, 2), (len, "npu_mul")]
)
def test_kernels_and_placeholders_count(entries, values):
    assert [entry.supported for entry in entries(dict(zip((ADD, MUL), values, strict=True)))] == [True, True]


def test_dtypes_and_fields_are_kept_and_code_is_not(entries):
    values = {ADD: {"dtypes": {torch.half}, "since": "1.2", "run": len, "state": object()}, MUL: [torch.int64, "bool"]}
    assert [(entry.dtypes, entry.fields) for entry in entries(values | {"relu": len})] == [
        (("float16",), {"dtypes": "torch.float16", "since": "1.2"}),
        (("int64", "bool"), {"dtypes": "torch.int64, bool"}),
        ((), {}),
    ]


def test_the_traits_of_a_converter_need_no_option(entries):
    converters = [{"run": len, "supports_dynamic_shapes": each, "requires_output_allocator": each} for each in (0, 1)]
    assert [entry.supported for entry in entries({ADD: converters[:1], MUL: converters[1:]})] == [True, True]


def test_an_option_follows_an_import_string(entries):
    value = {ADD: {"npu": True}, MUL: {"npu": False}}
    with pytest.raises(AtlasError, match="#supported:npu"):
        entries(value)
    assert [entry.supported for entry in entries(value, "#supported:npu")] == [True, False]
