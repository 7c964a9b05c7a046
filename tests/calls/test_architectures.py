"""The calls of real architectures: how they are read, grouped and shrunk, and what is stored of them."""

import math

import pytest
import torch
from torch import nn

from architectures.building import Inputs, build
from architectures.graphs import calls_by_node
from architectures.grouping import form_of
from architectures.listed import NAMES
from architectures.python_calls import constructors_noted
from architectures.reading import exported, read
from architectures.real_calls import Described, RealCall, described, results_of, tensors_of
from architectures.shrinking import result_of, shrunk
from architectures.summing import summed
from sample_models import model_of
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.calls.extract.real_forms import values_of

pytestmark = pytest.mark.pinned


def floats(*shape, held=False):
    return Described(shape, torch.float32, held=held)


def real_call(target, **arguments):
    """Describe a call of an overload, with the results that PyTorch gives it."""
    packet, overload = target.split(".")

    def on_meta(value):
        return torch.empty(value.shape, dtype=value.dtype, device="meta") if isinstance(value, Described) else value

    result = getattr(getattr(torch.ops.aten, packet), overload)(
        **{key: on_meta(each) for key, each in arguments.items()}
    )
    return RealCall(f"aten.{target}", kwargs=arguments, results=results_of(result))


def convolution(channels, out, kernel, groups=1, size=56, **options):
    weight = floats(out, channels // groups, kernel, kernel, held=True)
    return real_call("conv2d.default", input=floats(2, channels, size, size), weight=weight, groups=groups, **options)


DISTINCT = [
    convolution(64, 128, 3),
    convolution(64, 128, 1),
    convolution(64, 128, 3, stride=[2, 2]),
    convolution(64, 128, 7, padding=[3, 3]),
    convolution(64, 128, 3, dilation=[2, 2]),
    convolution(96, 96, 3, groups=96),
    convolution(128, 256, 3, groups=32),
    *(real_call("adaptive_avg_pool2d.default", self=floats(2, 64, 28, 28), output_size=[n, n]) for n in (1, 7, 12)),
    *(real_call("softmax.int", self=floats(2, 197, 768), dim=dim) for dim in (1, 2)),
    real_call("view.default", self=floats(128, 49, 96), size=[2, 8, 8, 7, 7, -1]),
    real_call("split_with_sizes.default", self=floats(2, 24, 288), split_sizes=[256, 16, 16], dim=-1),
    real_call("embedding.default", weight=floats(32000, 4096, held=True), indices=Described((2, 24), torch.int64)),
]


def test_what_support_turns_on_tells_forms_apart_and_sizes_do_not():
    assert len(set(map(form_of, DISTINCT))) == len(DISTINCT)
    assert form_of(convolution(3, 32, 5, size=224, padding=[2, 2])) == form_of(DISTINCT[3])
    assert form_of(real_call("softmax.int", self=floats(8, 5, 11), dim=-1)) == form_of(DISTINCT[11])


@pytest.mark.parametrize("call", DISTINCT, ids=lambda call: call.target)
def test_shrinking_keeps_the_form(call):
    form = shrunk(call)
    _, given = values_of(form.arguments)
    arguments = described(given, lambda each: isinstance(each, nn.Parameter))
    small = RealCall(call.target, kwargs=arguments, results=results_of(result_of(call.target, form)))
    assert form_of(small) == form_of(call)
    for before, after in zip(
        tensors_of((call.kwargs, call.results)), tensors_of((arguments, small.results)), strict=True
    ):
        assert math.prod(after.shape) <= 3000
        assert [size == 1 for size in after.shape] == [size == 1 for size in before.shape]
    if "conv" in call.target:
        assert given["weight"].shape[2:] == call.kwargs["weight"].shape[2:]


def test_python_names_are_those_that_the_code_wrote():
    def forward(self, x):
        return nn.functional.relu(2 * self.layer(x) + x.add(1)).mT

    with constructors_noted():
        model = model_of(forward, layer=nn.Linear(5, 5, bias=False))
    calls = {each.target: each for each in exported(model, Inputs((torch.randn(2, 5),)))[1]}
    names = "nn.Linear nn.functional.linear nn.functional.relu Tensor.__rmul__ Tensor.__add__ Tensor.add Tensor.mT"
    assert set(calls) == {f"torch.{each}" for each in names.split()}
    assert calls["torch.nn.Linear"].constructor == ((5, 5), {"bias": False})
    assert calls["torch.nn.functional.linear"].args == (floats(2, 5), floats(5, 5, held=True), None)


def test_a_repeated_layer_is_exported_once_and_one_that_differs_is_kept():
    model = nn.Sequential(*(nn.Sequential(nn.Linear(4, 4), nn.Softmax(dim)) for dim in (1, 1, 0, 1)))
    calls = calls_by_node(exported(model, Inputs((torch.randn(2, 4),)))[0]).values()
    assert [(each.kwargs["dim"], each.needed) for each in calls if "softmax" in each.target] == [(1, True), (0, True)]


@pytest.mark.slow
def test_an_architecture_read_afresh_agrees_with_the_file_and_with_plain_export():
    def operators(program):
        return {str(node.target) for node in program.graph.nodes if isinstance(node.target, torch._ops.OpOverload)}

    def used(record, stage):
        place = [each.name for each in record.architectures].index(name)
        return {target for target, usage in record.usage.items() if place in getattr(usage, stage)}

    name = "nn:diffusion_unet"
    fresh, faults = summed({name: read(name)}, {})
    assert faults == []
    for stage in ("direct", "decomposed"):
        assert used(fresh, stage) == used(real_architectures(), stage)
    model, [inputs], _ = build(name)
    program = torch.export.export(model, inputs.args, strict=False)
    assert {each for each in used(fresh, "direct") if each.startswith("aten.")} == operators(program)
    assert used(fresh, "decomposed") == operators(program.run_decompositions())


def test_every_stored_form_runs_in_eager_mode():
    forms = [(target, form) for target, usage in real_architectures().usage.items() for form in usage.forms]
    assert len(forms) > 1000
    for target, form in forms:
        assert "meta" not in repr((form.arguments, form.constructor))
        result = result_of(target, form)
        assert "empty" in target or not (torch.is_tensor(result) and result.isnan().any()), (target, form)


def test_the_weights_of_a_stored_lstm_fit_its_state():
    forms = real_architectures().of("aten.lstm.input").forms
    assert forms
    for _, given in (values_of(each.arguments) for each in forms):
        assert {len(each) for each in given["params"]} == {4 * given["hx"][0].shape[-1]}


def test_the_file_has_every_listed_architecture_and_the_commonest_form_first():
    record = real_architectures()
    assert tuple(each.name for each in record.architectures) == NAMES
    assert len(NAMES) >= 300
    for target, usage in record.usage.items():
        counts = [len(each.users) for each in usage.forms]
        assert counts == sorted(counts, reverse=True), target
        assert {place for each in usage.forms for place in each.users} <= set(usage.users), target
