"""Does it still run in int8 after the move to PT2E?"""

import pytest

from support.browser import text_in

pytestmark = pytest.mark.pinned


@pytest.mark.parametrize(
    ("query", "expected"),
    [("Conv1d", "≈ stays float x86-inductor"), ("nn.Conv2d", "◑ int8 kernel, saturates without VNNI")],
)
def test_one_lookup_gives_the_old_and_the_new(desk, query, expected):
    old, _, new = text_in(desk.look_up(query), ".atlas-card").partition("PT2E")
    assert "✓ quantized (static) x86" in old
    assert expected in new


def test_what_is_lost_on_the_way_to_x86_inductor(full_site):
    section = full_site.page("reference/moving-to-pt2e").get_element_by_id("x86-45-inductor")
    lost = section.xpath(".//dt[. = 'Modules lost']/following-sibling::dd[1]//a")
    assert {"Conv1d", "Conv3d", "LSTM", "Embedding"} <= {each.text_content() for each in lost}
    assert "Linear" not in {each.text_content() for each in lost}
    assert all(name in section.text_content() for name in ("prepare_fx", "prepare_pt2e"))


def test_a_pattern_that_no_backend_config_lists_has_a_page(full_site):
    assert {"torch.nn.RMSNorm", "torch.nn.MultiheadAttention"} <= {
        name for kind, name in full_site.inventory() if kind == "pattern"
    }
