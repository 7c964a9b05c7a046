import re

import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from support.provoked import raised_by
from torch_atlas.core.catalog import Catalog
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.training.errors import KNOWN_ERRORS
from torch_atlas.features.training.index import at_hand, gaps_in
from torch_atlas.site.operator_pages.command import read_query

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


def leaf():
    return torch.full((1, 1, 2, 2), 0.5, requires_grad=True)


def once(function):
    return lambda: function(leaf()).sum().backward()


def twice(function):
    return lambda: torch.autograd.grad(function(x := leaf()).square().sum(), x, create_graph=True)[0].sum().backward()


def attention(x):
    return F.scaled_dot_product_attention(x, x, x)


@pytest.mark.parametrize(
    ("call", "name", "said"),
    [
        (once(lambda x: x // x), "aten.floor_divide.default", "give it x.detach()"),
        (once(torch.unique), "aten._unique2.default", "torch.autograd.Function"),
        (once(lambda x: torch.igamma(x, x)), "aten.igamma.default", "with respect to self, though"),
        (once(lambda x: torch.special.zeta(x + 2, x)), "aten.special_zeta.default", "Pass self.detach()"),
        (once(lambda x: x.clone().asinh_()), "aten.asinh_.default", "Call asinh, which has one"),
        (twice(F.hardsigmoid), "aten.hardsigmoid.default", "A second derivative was asked for"),
        (twice(lambda x: torch.cdist(x, x + 1, p=1)), "aten.cdist.default", "A second derivative was asked for"),
        (twice(attention), "aten.scaled_dot_product_attention.default", "sdpa_kernel(SDPBackend.MATH)"),
        (once(lambda x: torch.cos(x, out=torch.empty(0))), "aten.cos", "Leave that out"),
        (
            once(lambda x: F.nll_loss(x[0, 0], torch.tensor([0, 1]), x[0, 0, 0])),
            "aten.nll_loss_forward",
            "Pass weight.detach()",
        ),
    ],
)
def test_what_autograd_raises_leads_to_the_call_and_a_cure(catalog, call, name, said):
    hit = read_query(catalog, FEATURES, raised_by(call)).hits[0]
    assert (hit.match, hit.name) == ("error", name)
    assert said in hit.line


def test_the_cures_work():
    with sdpa_kernel(SDPBackend.MATH):
        twice(attention)()
    twice(lambda x: (x + 3).clamp(0, 6) / 6)()
    once(lambda x: torch.igamma(x.detach(), x))()


def test_every_message_that_was_seen_has_an_answer_about_an_operator(catalog):
    gaps = {each.message for each in gaps_in(catalog, at_hand(catalog)) if "derivative for" in each.message}
    assert len(gaps) > 200
    for message in gaps:
        word = next(filter(None, re.search(KNOWN_ERRORS[0].pattern, message).groups())).replace("::", ".")
        answer, *_ = KNOWN_ERRORS[0].answers(catalog, (word,))
        assert "another release" not in answer.line, message


def test_an_operator_that_has_a_derivative_here_is_not_said_to_lack_it(catalog):
    hit = read_query(catalog, FEATURES, "derivative for aten::sin is not implemented").hits[0]
    assert "Its derivative ran on the CPU in torch 2.13" in hit.line


def test_an_operator_of_another_library_gets_the_general_cure(catalog):
    @torch.library.custom_op("training_test::bare", mutates_args=())
    def bare(x: torch.Tensor) -> torch.Tensor:
        return x.sin()

    assert "torch.library.register_autograd" in read_query(catalog, FEATURES, raised_by(once(bare))).general[0].line
