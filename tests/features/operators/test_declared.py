"""What we read about each overload, against PyTorch's own readers of the same files."""

from pathlib import Path

import pytest
import torch._inductor.lowering
import torchgen.gen

from torch_atlas.features.operators.parts import OPERATORS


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
