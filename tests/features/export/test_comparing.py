import pytest
import torch

from torch_atlas.calls.extract.overloads.example import Example
from torch_atlas.features.export.extract.judging import judge, run

NEG = torch.ops.aten.neg.default


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (lambda x: -x.double(), "The entry gives f64, and eager mode f32."),
        (lambda x: -x[None], "The entry gives shape [1, 2], and eager mode [2]."),
        (lambda x: x, "The values differ by up to 4."),
    ],
    ids=["dtype", "shape", "values"],
)
def test_a_difference_from_eager_is_named_for_what_it_is(entry, said):
    example = Example.of(NEG, {"self": torch.tensor([1.0, 2.0])}, "written")
    assert judge(NEG, entry, example, run(entry, NEG, example.fresh())).detail == said
