"""The recorded calls of Python names, against PyTorch."""

import json
import random

import pytest
import torch

from support.commands import python
from support.facts import live_facts, observed_now
from support.page_scripts import run_scripts
from torch_atlas.calls.scripts import self_contained
from torch_atlas.features.python_api.index import CALLS, DYNAMIC_EXPORTS, PUBLIC_NAMES
from torch_atlas.features.python_api.phrases import dynamic_script
from torch_atlas.features.python_api.records import DynamicExport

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
    return by_name(facts.get(CALLS))


def by_name(calls):
    return {name: calls.of(name) for name in calls.targets}


def call_of(observed, name, *differs):
    calls = observed[f"torch.{name}"].calls
    return next(each for each in calls if {one.label for one in each.call.differs} >= set(differs))


@pytest.mark.slow
def test_nearly_all_that_pytorch_has_samples_for_has_a_path_and_the_rest_say_why(facts, observed):
    names = facts.get(PUBLIC_NAMES).names
    covered = {f"torch.{name}" for name in json.loads(python("-c", COVERED).stdout)} & names.keys()
    with_path = [name for name in covered if observed[name].calls and len(observed[name].calls[0].export.stages) == 3]
    assert len(covered) > 1000
    assert len(with_path) >= 0.9 * len(covered)
    assert observed.keys() == names.keys()
    assert [name for name, each in observed.items() if not (each.calls or each.reason)] == []
    exports = [tried.export for each in observed.values() for tried in each.calls]
    assert [each for each in exports if (len(each.stages) < 3) != bool(each.message)] == []


@pytest.mark.parametrize(
    ("name", "differs", "recorded", "left"),
    [
        ("nn.functional.interpolate", (), "upsample_nearest2d.vec", "upsample_nearest2d.vec"),
        ("nn.functional.interpolate", ("mode='bilinear'",), "upsample_bilinear2d.vec", "upsample_bilinear2d.vec"),
        ("nn.functional.linear", ("2-D input", "no bias"), "linear.default", "mm.default permute.default"),
        ("nn.Linear", (), "linear.default", "addmm.default permute.default view.default"),
        ("nn.Dropout", ("training mode",), "dropout.default", "native_dropout.default"),
        ("nn.Dropout", (), "dropout.default", "clone.default"),
        ("nn.functional.mse_loss", ("reduction='none'",), "broadcast_tensors.default mse_loss.default", None),
        ("chunk", (), "chunk.default", "split_with_sizes.default"),
        ("Tensor.add_", (), "add_.Tensor", "add.Tensor"),
        ("Tensor.__getitem__", ("x[1:3]",), "slice.Tensor", "slice.Tensor"),
        ("sum", ("dim=0",), "sum.dim_IntList", "sum.dim_IntList"),
        ("div", ("rounding_mode='trunc'",), "div.Tensor_mode", "div.Tensor_mode"),
        ("linalg.vector_norm", (), "linalg_vector_norm.default", "linalg_vector_norm.default"),
    ],
)
def test_known_paths(observed, name, differs, recorded, left):
    call = call_of(observed, name, *differs).export
    assert call.stages[0] == tuple(f"aten.{each}" for each in recorded.split())
    assert left is None or call.stages[2] == tuple(f"aten.{each}" for each in left.split())


def test_a_call_of_ours_has_no_option_that_it_can_do_without(observed):
    assert call_of(observed, "nn.functional.gelu").call.text == "torch.nn.functional.gelu(x)"
    assert call_of(observed, "nn.MSELoss").call.text == "torch.nn.MSELoss()(x, target)"
    assert call_of(observed, "nansum").call.text == "torch.nansum(x)"
    # Without it, PyTorch warns.
    assert "dim" in call_of(observed, "nn.functional.softmax").call.arguments


def test_a_call_that_export_refuses_keeps_that_answer_and_one_that_works_comes_second(observed):
    class Model(torch.nn.Module):
        def forward(self, x):
            return torch.nn.functional.one_hot(x)

    with pytest.raises(Exception, match="data-dependent") as raised:
        torch.export.export(Model(), (torch.tensor([1, 2]),))
    ordinary, second = observed["torch.nn.functional.one_hot"].calls[:2]
    assert (ordinary.export.stages, ordinary.export.message.partition(":")[0]) == ((), raised.typename)
    assert ("num_classes" in second.call.arguments, second.export.message) == (True, "")


@pytest.mark.filterwarnings("ignore")
def test_each_ordinary_call_runs_as_one_expression(observed):
    torch.manual_seed(0)
    for name in random.Random(0).sample([name for name, each in observed.items() if each.calls], 300):
        eval(self_contained(observed[name].calls[0].call), {"torch": torch})


@pytest.mark.slow
def test_dynamic_shapes_are_as_a_plain_export_has_them(facts, observed):
    names = "nn.LSTM", "nn.Linear", "Tensor.view", "nn.Flatten", "add"
    calls = {name: call_of(observed, name).call for name in names}
    found = {name: facts.get(DYNAMIC_EXPORTS).find(DYNAMIC_EXPORTS.name, calls[name], DynamicExport) for name in names}
    results = run_scripts(list(map(dynamic_script, calls.values())))
    for name, (stages, [shapes], error) in zip(names, results, strict=True):
        dynamic = found[name]
        assert (list(map(list, dynamic.stages)), error) == (stages, "")
        sizes = [size.strip() for shape in shapes.split("torch.Size([")[1:] for size in shape.split("]")[0].split(",")]
        assert [each.state == "fixed" for each in dynamic.dimensions.dimensions] == [size.isdigit() for size in sizes]
    time = found["nn.LSTM"].dimensions.dimensions[1]
    assert (time.state, time.cause.reason) == ("fixed", "unrolled")
    assert "aten.sym_size.int" in found["nn.Flatten"].stages[1]


@pytest.mark.slow
def test_a_sample_is_as_a_fresh_run_gives_it(facts, observed):
    names = [
        *random.Random(1).sample(sorted(observed), 8),
        "torch.nn.BatchNorm2d",
        "torch.native_dropout",
        "torch.save",
    ]
    assert by_name(observed_now(CALLS, only=names)) == {name: observed[name] for name in names}
    dynamic = live_facts(fresh=DYNAMIC_EXPORTS.name).get(DYNAMIC_EXPORTS, only=names).observations[DYNAMIC_EXPORTS.name]
    assert dynamic.items() <= facts.get(DYNAMIC_EXPORTS).observations[DYNAMIC_EXPORTS.name].items()


@pytest.mark.slow
def test_a_size_that_depends_on_data_is_recorded_alike_in_any_company(observed):
    names = ["torch.nonzero", "torch.masked_select", "torch.unique_consecutive"]
    assert by_name(observed_now(CALLS, only=names)) == {name: observed[name] for name in names}
