"""The cells, against torch itself."""

import json
import random

import pytest
import torch

from support.commands import ROOT, python
from support.facts import observed_now
from torch_atlas.features.dtypes.records import DTYPES, OPERATOR_DTYPES, OWN
from torch_atlas.features.dtypes.strip import LAYERS, layers_of
from torch_atlas.features.export.parts import TRACES
from torch_atlas.store.recorded import recorded_files

pytestmark = pytest.mark.pinned

aten = torch.ops.aten
INDEX = torch.tensor([0, 1])


def ones(dtype, *shape):
    return torch.ones(shape or (3, 3)).to(dtype)


def result_dtype(function, dtype):
    return function(ones(dtype)).dtype


#: Calls as a user writes them, each of a kind that a careless cast gets wrong.
CALLS = {
    "aten.avg_pool3d.default": lambda d: aten.avg_pool3d(ones(d, 1, 1, 4, 4, 4), [2, 2, 2]),
    # Indices and masks keep their dtype.
    "aten.embedding.default": lambda d: aten.embedding(ones(d), INDEX),
    "aten.where.self": lambda d: aten.where(ones(torch.bool), ones(d), ones(d)),
    "aten.masked_select.default": lambda d: aten.masked_select(ones(d), ones(torch.bool)),
    # A factory takes it from dtype= or from out=.
    "aten.randperm.default": lambda d: torch.randperm(3, dtype=d),
    "aten.arange.out": lambda d: aten.arange.out(3, out=ones(d, 3)),
    "aten.linspace.Tensor_Tensor": lambda d: torch.linspace(torch.tensor(0), torch.tensor(1), 3, dtype=d),
    "aten.randint.default": lambda d: torch.randint(2, (3,), dtype=d),
    # out= has the dtype of the result, which an in-place call cannot change.
    "aten.abs.out": lambda d: aten.abs.out(ones(d), out=ones(result_dtype(torch.abs, d))),
    "aten.sin.out": lambda d: aten.sin.out(ones(d), out=ones(result_dtype(torch.sin, d))),
    "aten.sin_.default": lambda d: ones(d).sin_(),
    # No fraction for an integer, no zero divisor, no singular matrix.
    "aten.mul_.Scalar": lambda d: aten.mul_.Scalar(ones(d), True),
    "aten.remainder.Tensor": lambda d: aten.remainder(ones(d), ones(d)),
    "aten.linalg_inv.default": lambda d: torch.linalg.inv(torch.eye(3).to(d)),
    # A float32 companion would promote these, and hide the refusal.
    "aten.hypot.default": lambda d: aten.hypot(ones(d), ones(d)),
    "aten.addcdiv.default": lambda d: aten.addcdiv(ones(d), ones(d), ones(d)),
    # These need one.
    "aten.normal.Tensor_Tensor": lambda d: torch.normal(ones(d), ones(d.to_real())),
    "aten.fake_quantize_per_channel_affine.default": lambda d: torch.fake_quantize_per_channel_affine(
        ones(d), ones(torch.float32, 3), ones(torch.int32, 3), 0, 0, 10
    ),
}


@pytest.fixture(scope="module")
def recorded(facts):
    return facts.get(OPERATOR_DTYPES)


def error_of(call, dtype):
    try:
        call(getattr(torch, dtype))
    except (RuntimeError, TypeError) as error:
        return f"{type(error).__name__}: {error}"
    return ""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CALLS)
def test_a_row_is_what_the_call_does(recorded, name):
    assert recorded.of(name).outcomes == {each: "raises" if error_of(CALLS[name], each) else "runs" for each in DTYPES}


def test_a_cell_has_the_very_message(recorded):
    name = "aten.avg_pool3d.default"
    for dtype in ("bfloat16", "float16", "uint8", "float8_e5m2"):
        assert recorded.spelled(recorded.of(name).result(dtype).message, dtype) == error_of(CALLS[name], dtype)


def test_outputs_backward_and_autocast(recorded):
    assert recorded.of("aten.sin.default").result("int64").outputs == ("float32",)
    assert recorded.of("aten.abs.default").result("complex128").outputs == ("float64",)
    assert recorded.of("aten.sort.default").result("float16").outputs == (OWN, "int64")
    assert recorded.of("aten.batch_norm.default").result("bfloat16").backward.outcome == "runs"
    assert recorded.of("aten.argmax.default").result("float32").backward is None
    with pytest.raises(RuntimeError) as refusal:
        ones(torch.float8_e5m2).requires_grad_().abs().backward(ones(torch.float8_e5m2))
    found = recorded.of("aten.abs.default").result("float8_e5m2")
    assert (found.outcome, found.backward.outcome) == ("runs", "raises")
    assert recorded.spelled(found.backward.message, "float8_e5m2").endswith(str(refusal.value))
    with torch.autocast("cpu"):
        assert torch.mm(ones(torch.float32), ones(torch.float32)).dtype == torch.bfloat16
        assert CALLS["aten.avg_pool3d.default"](torch.bfloat16).dtype == torch.float32
    changes = [recorded.of(f"aten.{name}.default").run.autocast for name in ("mm", "avg_pool3d", "relu")]
    outputs = [{dtype: result.outputs for dtype, result in each.items()} for each in changes]
    assert outputs == [{"float32": ("bfloat16",)}, {"bfloat16": ("float32",)}, {}]


def test_some_says_which_call_fails(recorded):
    torch.linalg.matrix_norm(ones(torch.float16), 1)
    with pytest.raises(RuntimeError):
        torch.linalg.matrix_norm(ones(torch.float16), 2)
    found = recorded.of("aten.linalg_matrix_norm.default").result("float16")
    assert (found.outcome, found.ordinary_raises) == ("some", True)
    assert ("value", "ord") in [(each.kind, each.name) for each in found.other_call]


def test_what_proves_nothing_is_not_run(recorded):
    for name in ("aten.where.Scalar", "aten.cudnn_convolution.default", "aten.q_scale.default"):
        assert set(recorded.of(name).outcomes.values()) == {"not-run"}
        assert recorded.of(name).run.message
    convolution = recorded.of("aten.mkldnn_convolution.default")
    assert all(convolution.result(each).depends_on_cpu for each in ("float16", "bfloat16"))
    assert "raises" not in (convolution.outcomes["float16"], convolution.outcomes["bfloat16"])


def test_a_declaration_goes_only_to_the_overloads_that_it_is_about(recorded):
    def listed(name, device="CUDA"):
        return set(recorded.of(name).declared.dtypes.get(device, ()))

    floats = {"float64", "float32", "float16", "bfloat16"}
    assert listed("aten.avg_pool3d.default") == listed("aten.avg_pool3d.out") == floats
    # The OpInfo that passes dtype= lists integers, and so does that of the functional sin.
    assert listed("aten.softmax.int") == floats
    assert "int64" in listed("aten.sin.default")
    assert listed("aten.sin_.default") == listed("aten.avg_pool3d_backward.default") == set()
    # OpInfo copies the CPU's list to MPS, which has no kernel for it.
    assert listed("aten.linalg_eig.default") and not listed("aten.linalg_eig.default", "MPS")
    # Its complex dtypes have an OpInfo of their own.
    assert floats <= listed("aten.silu.default")
    # OpInfo lists bfloat16 for these only if it sees a GPU of SM 5.3 or later.
    assert floats <= listed("aten.bmm.default") & listed("aten.matmul.default") & listed("aten.addbmm.default")
    assert recorded.of("aten.sin.default").declared.inherited == ("XPU",)
    assert recorded.of("aten.logaddexp.default").declared.inherited == ()


@pytest.mark.parametrize(
    ("name", "dtype", "key"),
    [
        # These are read by hand from the lists in common_mps.py.
        ("aten.linalg_norm.default", "float32", "f"),
        ("aten.linalg_norm.default", "float16", "d"),
        ("aten.linalg_norm.default", "complex64", "f"),
        ("aten.arange.default", "uint8", "f"),
        ("aten.dropout.default", "complex64", "f"),
        ("aten.sin.default", "complex64", "d"),
        ("aten.sin.default", "float64", "u"),
    ],
)
def test_what_the_mps_tests_expect_to_fail_has_a_mark_of_its_own(recorded, name, dtype, key):
    assert layers_of(recorded.of(name))[LAYERS.index("MPS")][DTYPES.index(dtype)] == key


def test_nearly_all_that_has_an_example_has_a_row(facts, recorded):
    names = [name for name, each in facts.get(TRACES).targets.items() if name.startswith("aten.") and each.calls]
    assert sum(bool(recorded.of(name).results) for name in names) >= 0.9 * len(names) > 2000


@pytest.mark.slow
def test_300_cells_agree_with_a_plain_script():
    done = python(ROOT / "tests/support/plain_dtypes.py", recorded_files(OPERATOR_DTYPES)["2.13.0"], 300)
    found = json.loads(done.stdout)
    assert (found["compared"], found["wrong"]) == (300, [])
    assert found["passed_over"] < 30


@pytest.mark.slow
def test_a_sample_is_observed_again(recorded):
    steady = [name for name in recorded.targets if not any(one.depends_on_cpu for one in recorded.of(name).results)]
    names = random.Random(0).sample(steady, 20)
    fresh = observed_now(OPERATOR_DTYPES, only=names)
    assert (list(map(fresh.of, names)), fresh.cpp_names) == (list(map(recorded.of, names)), recorded.cpp_names)
