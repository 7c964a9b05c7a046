import pytest
from torch import nn
from torch.ao.quantization import fuse_modules

from support.provoked import raised_by
from torch_atlas.core.catalog import Catalog
from torch_atlas.feature_list import FEATURES
from torch_atlas.site.operator_pages.command import read_query

pytestmark = pytest.mark.pinned


class Conv2d(nn.Conv2d):
    pass


def fuse(layers):
    return fuse_modules(nn.Sequential(*layers).eval(), [str(place) for place in range(len(layers))])


@pytest.fixture(scope="module")
def answer(facts):
    catalog = Catalog(facts)

    def only(layers):
        reading = read_query(catalog, FEATURES, raised_by(lambda: fuse(layers)))
        assert reading.hits == []
        [hit] = reading.general
        return hit

    return only


@pytest.mark.parametrize(
    ("layers", "fusing"),
    [
        ([nn.ConvTranspose2d(2, 2, 1), nn.BatchNorm2d(2), nn.ReLU()], 2),
        ([nn.Linear(2, 2), nn.BatchNorm1d(2), nn.ReLU()], 2),
        ([nn.Conv1d(2, 2, 1), nn.BatchNorm1d(2), nn.ReLU(), nn.MaxPool1d(2)], 3),
    ],
)
def test_it_leads_to_the_start_that_fuses(answer, layers, fusing):
    hit = answer(layers)
    assert (hit.kind, hit.name) == ("pattern", "+".join(f"torch.nn.{type(each).__name__}" for each in layers[:fusing]))
    assert f"The first {fusing} fuse" in hit.line
    assert isinstance(fuse(layers[:fusing])[fusing - 1], nn.Identity)


@pytest.mark.parametrize(
    ("layers", "said"),
    [
        ([nn.Conv2d(2, 2, 1), nn.ReLU6()], "After Conv2d it takes only: BatchNorm2d; BatchNorm2d + ReLU; ReLU."),
        ([Conv2d(2, 2, 1), nn.ReLU()], "None starts with the first of them"),
    ],
)
def test_where_no_start_fuses_it_leads_to_the_list(answer, layers, said):
    hit = answer(layers)
    assert hit.name == "registries/fusion"
    assert said in hit.line
