"""A user's operators are observed live."""

import pytest

from support.commands import atlas_json
from support.facts import live_facts
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.dtypes.records import DTYPES, OPERATOR_DTYPES

pytestmark = pytest.mark.slow

LIBRARY = """
import os
import signal

import torch

@torch.library.custom_op("mine::picky", mutates_args=())
def picky(x: torch.Tensor, index: torch.Tensor, fast: bool = False) -> torch.Tensor:
    assert index.dtype == torch.int64
    if x.dtype == torch.int8:
        os.kill(os.getpid(), signal.SIGSEGV)
    if x.dtype == torch.float64 or (fast and x.dtype == torch.float16):
        raise RuntimeError("<b>picky</b> has no kernel for this")
    # Rounding makes 0.5 a whole number, which it refuses in any dtype.
    if x.cdouble().real.max() == 1:
        raise ValueError("not a probability")
    return x.clone()

x, index = torch.full((4,), 0.5), torch.tensor([0, 1])
EXAMPLES = {"mine::picky": [(x, index), (x, index, True)]}
WRONG = {"mine::picky": [(x, index), (x, x)]}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (found := tmp_path_factory.mktemp("own")).joinpath("mine.py").write_text(LIBRARY)
    return found


def test_a_crash_costs_one_cell_and_bad_values_prove_nothing(folder):
    record = atlas_json("op", "mine.picky", "--import", "mine", "--examples", "mine:EXAMPLES", cwd=folder)
    expected = {each: "runs" if "float" in each or "complex" in each else "not-run" for each in DTYPES}
    assert record["overloads"][0]["dtypes"] == expected | {"int8": "raises", "float64": "raises", "float16": "some"}


def test_an_example_that_the_operator_refuses_is_the_users_error(folder):
    project = Project(imports=("mine",), examples="mine:WRONG", path=(str(folder),))
    with pytest.raises(AtlasError, match=r"mine\.picky\.default refuses an example"):
        live_facts(project).get(OPERATOR_DTYPES, only=["mine.picky.default"])
