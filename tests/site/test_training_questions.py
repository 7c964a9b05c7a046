"""Questions about training, each answered by one lookup."""

import pytest
import torch
from playwright.sync_api import expect

from support.browser import text_in
from support.provoked import raised_by

pytestmark = pytest.mark.pinned


def test_what_training_through_silu_needs(desk):
    shown = text_in(page := desk.look_up("silu"))
    assert "Backward needs silu_backward" in shown
    assert "its entry in decomp decomposes it into add.Tensor, mul.Tensor, rsub.Scalar" in shown
    expect(link := page.get_by_role("link", name="silu_backward", exact=True).first).to_be_in_viewport()
    link.press("Enter")
    expect(page.locator("[id='aten.silu_backward.default'] dl").first).to_contain_text("aten.silu.default")


@pytest.mark.parametrize(
    ("function", "place", "said"),
    [
        (lambda x: torch.igamma(x, x), "#aten.igamma.default", "Pass self.detach()"),
        (lambda x: x // 2, "#aten.floor_divide.default", "It has no derivative"),
        (lambda x: torch.cos(x, out=torch.empty(0)), "aten.cos.html", "Leave that out"),
        (torch.special.bessel_j0, "derivatives.html#not-differentiable", "aten.special_bessel_j0.default"),
    ],
)
def test_an_error_of_autograds_lands_on_its_cure(desk, function, place, said):
    message = raised_by(lambda: function(torch.ones(2, requires_grad=True)).sum().backward())
    assert said in text_in(page := desk.look_up(message))
    assert place in page.url


def test_the_list_of_missing_derivatives(full_site):
    missing = dict(full_site.rows("reference/derivatives"))
    assert missing["aten.floor_divide.default"].startswith("derivative, with float32")
    assert missing["aten.hardsigmoid.default"] == "second derivative"
    assert missing["aten.igamma.default"] == "derivative for self"
    assert not missing.keys() & {"aten.silu.default", "aten._adaptive_avg_pool2d.out"}
