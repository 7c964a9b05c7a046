"""What we read about each overload, against PyTorch's own readers of the same files."""

from collections import defaultdict
from pathlib import Path

import pytest
import torch._inductor.lowering
import torchgen.gen

from torch_atlas.features.operators.records import OPERATORS


@pytest.fixture(scope="module")
def overloads(facts):
    return {each.name: each for each in facts.get(OPERATORS).overloads}


@pytest.fixture(scope="module")
def generated():
    folder = Path(torchgen.__file__).parent / "packaged/ATen/native"
    return torchgen.gen.parse_native_yaml(str(folder / "native_functions.yaml"), str(folder / "tags.yaml"))


def name_of(function):
    return f"aten.{function.func.name.name}.{function.func.name.overload_name or 'default'}"


@pytest.mark.slow
def test_cuda_is_declared_where_the_code_generator_makes_a_kernel(overloads, generated):
    cuda = generated.backend_indices[torchgen.model.DispatchKey.CUDA]
    written = [each for each in generated.native_functions if "generated" not in each.tags]
    expected = {name_of(each) for each in written if cuda.has_kernel(each) or each.structured_delegate in cuda.index}
    assert {name for name, each in overloads.items() if "CUDA" in (each.declared_keys or ())} == expected


@pytest.mark.parametrize(
    ("name", "siblings"),
    [
        ("aten.add.Tensor", {"aten.add.out", "aten.add_.Tensor"}),
        ("aten.__iand__.Tensor", {"aten.__and__.Tensor"}),
        ("aten.zeros.out", {"aten.zeros.default"}),
    ],
)
def test_the_forms_of_one_operation_find_one_another(overloads, name, siblings):
    assert set(overloads[name].siblings) == siblings


def test_inductors_fallbacks_are_told_from_its_lowerings(overloads):
    aten = torch.ops.aten
    assert aten.histc.default in torch._inductor.lowering.fallbacks
    assert overloads["aten.histc.default"].lowering.fallback
    lowered = overloads["aten.permute.default"].lowering
    assert (lowered.fallback, lowered.function) == (False, "torch._inductor.lowering.permute")


@pytest.mark.slow
def test_each_functional_overload_and_its_mutating_form_find_one_another(overloads, generated):
    groups = defaultdict(list)
    for each in generated.native_functions:
        groups[each.func.signature()].append(name_of(each))
    named = [each for each in generated.native_functions if each.func.name.name.functional_overload]
    assert named
    for each in named:
        others = set(groups[each.func.signature()]) - {name_of(each)}
        assert set(overloads[name_of(each)].siblings) == others
        assert all(name_of(each) in overloads[other].siblings for other in others)


@pytest.mark.pinned
def test_a_default_kernel_that_only_raises_is_told_from_one_that_works(overloads):
    # PyTorch names them for this purpose. Their out= forms only call them.
    expected = {name for name in overloads if "_overrideable" in name and name.endswith(".default")}
    assert {name for name, each in overloads.items() if each.default_kernel_error} == expected
    x = torch.ones(1, 1, 3, 3)
    with pytest.raises(NotImplementedError) as raised:
        torch.ops.aten.convolution_overrideable(x, x, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1)
    assert str(raised.value).strip() in overloads["aten.convolution_overrideable.default"].default_kernel_error
    assert sum(bool(each.needs_kernel) for each in overloads.values()) == 858
