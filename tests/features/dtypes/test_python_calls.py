"""The strips of Python pages, against the calls as people write them."""

import random

import pytest
import torch
import torch.nn.functional as F

from support.facts import live_facts
from torch_atlas.features.dtypes.records import DTYPES, PYTHON_DTYPES
from torch_atlas.features.dtypes.strip import working

pytestmark = pytest.mark.pinned

FLOATS = ("float64", "float32", "float16", "bfloat16", "complex64")
INDEX = torch.tensor([0, 1])
CALLS = {
    "torch.nn.functional.avg_pool3d": (DTYPES, lambda x: F.avg_pool3d(x.expand(2, 2, 4, 4), 2)),
    "torch.nn.functional.embedding": (DTYPES, lambda x: F.embedding(INDEX, x)),
    # Its page has fractions for the bounds, which an integer tensor would refuse.
    "torch.Tensor.clamp_": (DTYPES, lambda x: x.clamp_(False, True)),
    "torch.hann_window": (DTYPES, lambda x: torch.hann_window(4, dtype=x.dtype)),
    "torch.nn.GELU": (DTYPES, lambda x: torch.nn.GELU()(x)),
    "torch.nn.LayerNorm": (FLOATS, lambda x: torch.nn.LayerNorm(4).to(x.dtype)(x)),
    "torch.nn.Embedding": (FLOATS, lambda x: torch.nn.Embedding(4, 4).to(x.dtype)(INDEX)),
}


@torch.no_grad()
def runs(call, dtype):
    try:
        call(torch.ones(4, 4).to(getattr(torch, dtype)))
    except RuntimeError:
        return False
    return True


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CALLS)
def test_a_strip_is_what_the_call_does(facts, name):
    (dtypes, call), found = CALLS[name], facts.get(PYTHON_DTYPES).of(name)
    assert set(working(found)) & set(dtypes) == {each for each in dtypes if runs(call, each)}
    assert "not-run" not in [found.outcomes[each] for each in dtypes]


def test_weights_take_gradients_and_cannot_be_integers(facts):
    embedding = facts.get(PYTHON_DTYPES).of("torch.nn.Embedding")
    assert (embedding.result("bfloat16").backward.outcome, embedding.outcomes["int8"]) == ("runs", "not-run")


@pytest.mark.parametrize("name", ["torch.nn.Embedding", "torch.nn.functional.embedding"])
def test_a_dtype_that_only_autograd_refuses_raises_in_the_backward(facts, name):
    with pytest.raises(RuntimeError, match="automatic differentiation") as refusal:
        F.embedding(INDEX, torch.ones(2, 2, dtype=torch.complex64, requires_grad=True))
    found = facts.get(PYTHON_DTYPES).of(name).result("complex64")
    assert (found.outcome, found.backward.outcome) == ("runs", "raises")
    assert str(refusal.value) in found.backward.message


def test_a_function_has_the_declarations_of_its_opinfo_and_its_in_place_form_none(facts):
    observed = facts.get(PYTHON_DTYPES)
    assert "int64" in observed.of("torch.sin").declared.dtypes["CUDA"]
    assert not observed.of("torch.Tensor.sin_").declared.dtypes


@pytest.mark.slow
def test_a_sample_is_observed_again_from_the_calls_on_the_pages(facts, tmp_path):
    recorded = facts.get(PYTHON_DTYPES)
    steady = [name for name in recorded.targets if not any(one.depends_on_cpu for one in recorded.of(name).results)]
    names = random.Random(0).sample(steady, 20)
    fresh = live_facts(cache=tmp_path, fresh=PYTHON_DTYPES.name)
    assert fresh.recording(PYTHON_DTYPES) is None
    found = fresh.get(PYTHON_DTYPES, only=names)
    assert (list(map(found.of, names)), found.cpp_names) == (list(map(recorded.of, names)), recorded.cpp_names)
