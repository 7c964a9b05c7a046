"""A user's entry is held to eager on the values where formulas break."""

import pytest

from support.facts import live_facts
from torch_atlas.core.project import Project
from torch_atlas.features.export.parts import TRACES

pytestmark = pytest.mark.slow

BACKEND = """
import torch
aten = torch.ops.aten
TABLE = {
    aten.atan.default: lambda x: x.atan2(torch.ones_like(x)) if x.all() else 1 / 0,
    aten.asinh.default: lambda x: x * float("nan"),
    aten.sinc.default: lambda x: torch.sin(x * torch.pi) / (x * torch.pi),
    aten.sigmoid.default: lambda x: x.exp() / (1 + x.exp()),
    aten.abs.default: lambda x: x.clone(),
    aten.tanh.default: lambda x: 2 * torch.sigmoid(2 * x) - 1,
    aten.log2.default: lambda x: x.log() / 0.6931471805599453,
    aten.cos.default: lambda x: torch.sin(x + torch.pi / 2),
    aten.cumsum.default: lambda x, dim, dtype=None: x.flip(dim).flip(dim).cumsum(dim, dtype=dtype),
}
POSITIVE = [(torch.tensor([0.5, 1.5, 2.5]),)]
EXAMPLES = {op: POSITIVE for op in TABLE if op is not aten.cumsum.default}
"""


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edges")
    (folder / "edges.py").write_text(BACKEND)
    project = Project(examples="edges:EXAMPLES", path=(str(folder),)).with_settings(tables={"mine": "edges:TABLE"})
    names = [
        f"aten.{each}.default" for each in ("atan", "asinh", "sinc", "sigmoid", "abs", "tanh", "log2", "cos", "cumsum")
    ]
    traces = live_facts(project).get(TRACES, only=names)
    return lambda name: traces.entry("mine", f"aten.{name}.default").comparison


@pytest.mark.parametrize(
    ("name", "detail"),
    [
        ("asinh", "The entry gives nan where eager mode gives"),
        # sin(0) / 0, and inf / inf.
        ("sinc", "With a zero in self: The entry gives nan where eager mode gives 1."),
        ("sigmoid", "With large values in self: The entry gives nan where eager mode gives 1."),
        ("abs", "differ"),
        ("atan", "With a zero in self: The entry fails: ZeroDivisionError"),
    ],
)
def test_a_formula_that_breaks_differs(comparison, name, detail):
    assert detail in comparison(name).smallest.detail


@pytest.mark.parametrize("name", ["tanh", "log2", "cos", "cumsum"])
def test_a_right_formula_matches_even_outside_its_domain_and_with_rounding(comparison, name):
    found = comparison(name)
    assert found.matched
    assert found.smallest is None
