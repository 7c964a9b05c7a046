"""The recorded calls of Python names, against PyTorch."""

import json
import random

import pytest
import torch

from support.commands import python
from support.facts import observed_now
from support.page_scripts import run_scripts
from torch_atlas.features.python_api.index import CALLS, PUBLIC_NAMES
from torch_atlas.features.python_api.phrases import dynamic_script, self_contained

pytestmark = pytest.mark.pinned

COVERED = """
import json
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db
names = {name for info in op_db for name in (info.name, *(alias.name for alias in info.aliases))}
modules = [f"nn.{each.module_cls.__name__}" for each in module_db]
print(json.dumps([*names, *(f"Tensor.{name}" for name in names), *modules]))
"""


@pytest.fixture(scope="module")
def observed(facts):
    return facts.get(CALLS).names


def call_of(observed, name, *differs):
    return next(each for each in observed[f"torch.{name}"].calls if each.differs == differs)


@pytest.mark.slow
def test_nearly_all_that_pytorch_has_samples_for_has_a_path_and_the_rest_say_why(facts, observed):
    names = facts.get(PUBLIC_NAMES).names
    covered = {f"torch.{name}" for name in json.loads(python("-c", COVERED).stdout)} & names.keys()
    with_path = [name for name in covered if observed[name].calls and len(observed[name].calls[0].stages) == 3]
    assert len(covered) > 1000
    assert len(with_path) >= 0.9 * len(covered)
    assert observed.keys() == names.keys()
    assert [name for name, each in observed.items() if not (each.calls or each.reason)] == []
    assert [
        call for each in observed.values() for call in each.calls if (len(call.stages) < 3) != bool(call.error)
    ] == []


@pytest.mark.parametrize(
    ("name", "differs", "recorded", "left"),
    [
        ("nn.functional.interpolate", (), "upsample_nearest2d.vec", "upsample_nearest2d.vec"),
        ("nn.functional.interpolate", ("mode='bilinear'",), "upsample_bilinear2d.vec", "upsample_bilinear2d.vec"),
        ("nn.functional.linear", (), "linear.default", "mm.default permute.default"),
        ("nn.Linear", (), "linear.default", "addmm.default permute.default"),
        ("nn.Dropout", (), "dropout.default", "native_dropout.default"),
        ("nn.Dropout", ("eval mode",), "dropout.default", "clone.default"),
        ("nn.functional.mse_loss", ("reduction='none'",), "broadcast_tensors.default mse_loss.default", None),
        ("chunk", (), "chunk.default", "split_with_sizes.default"),
        ("Tensor.add_", (), "add_.Tensor", "add.Tensor"),
        ("Tensor.__getitem__", (), "slice.Tensor", "slice.Tensor"),
        ("sum", ("dim=0",), "sum.dim_IntList", "sum.dim_IntList"),
        ("div", ("rounding_mode='floor'",), "div.Tensor_mode", "div.Tensor_mode"),
        ("linalg.vector_norm", (), "linalg_vector_norm.default", "linalg_vector_norm.default"),
    ],
)
def test_known_paths(observed, name, differs, recorded, left):
    call = call_of(observed, name, *differs)
    assert call.stages[0] == tuple(f"aten.{each}" for each in recorded.split())
    assert left is None or call.stages[2] == tuple(f"aten.{each}" for each in left.split())


def test_an_ordinary_call_has_no_option_that_it_can_do_without(observed):
    assert call_of(observed, "nn.functional.gelu").text == "torch.nn.functional.gelu(x)"
    assert call_of(observed, "nn.MSELoss").text == "torch.nn.MSELoss()(x, target)"
    assert call_of(observed, "sum").text == "torch.sum(x)"
    # Without it, PyTorch warns.
    assert "dim" in call_of(observed, "nn.functional.softmax").arguments


def test_a_call_that_export_refuses_keeps_that_answer_and_one_that_works_comes_second(observed):
    class Model(torch.nn.Module):
        def forward(self, x):
            return torch.nn.functional.one_hot(x)

    with pytest.raises(Exception, match="data-dependent") as raised:
        torch.export.export(Model(), (torch.tensor([1, 2]),))
    ordinary, second = observed["torch.nn.functional.one_hot"].calls[:2]
    assert (ordinary.stages, ordinary.error.partition(":")[0]) == ((), raised.typename)
    assert ("num_classes" in second.arguments, second.error) == (True, "")


@pytest.mark.filterwarnings("ignore")
def test_each_ordinary_call_runs_as_one_expression(observed):
    torch.manual_seed(0)
    for name in random.Random(0).sample([name for name, each in observed.items() if each.calls], 300):
        eval(self_contained(observed[name].calls[0]), {"torch": torch})


@pytest.mark.slow
def test_dynamic_shapes_are_as_a_plain_export_has_them(observed):
    names = "nn.LSTM", "nn.Linear", "Tensor.view", "nn.Flatten", "add"
    results = run_scripts([dynamic_script(call_of(observed, name)) for name in names])
    for name, (stages, [shapes], error) in zip(names, results, strict=True):
        dynamic = observed[f"torch.{name}"].dynamic
        assert (list(map(list, dynamic.stages)), error) == (stages, "")
        sizes = [size.strip() for shape in shapes.split("torch.Size([")[1:] for size in shape.split("]")[0].split(",")]
        assert [each.state == "fixed" for each in dynamic.dimensions.dimensions] == [size.isdigit() for size in sizes]
    time = observed["torch.nn.LSTM"].dynamic.dimensions.dimensions[0]
    assert (time.state, time.cause.reason) == ("fixed", "unrolled")
    assert "aten.sym_size.int" in observed["torch.nn.Flatten"].dynamic.stages[1]


@pytest.mark.slow
def test_a_sample_is_as_a_fresh_run_gives_it(observed):
    names = [
        *random.Random(1).sample(sorted(observed), 8),
        "torch.nn.BatchNorm2d",
        "torch.native_dropout",
        "torch.save",
    ]
    assert observed_now(CALLS, only=names).names == {name: observed[name] for name in names}


@pytest.mark.slow
def test_a_size_that_depends_on_data_is_recorded_alike_in_any_company(observed):
    names = ["torch.nonzero", "torch.masked_select", "torch.unique_consecutive"]
    assert observed_now(CALLS, only=names).names == {name: observed[name] for name in names}
