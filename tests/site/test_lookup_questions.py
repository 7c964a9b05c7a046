"""What is pasted into the lookup is answered in the list, and again on the screen that it leads to."""

import pytest
from playwright.sync_api import expect

from support.lookup_cases import NOT_CORE
from support.provoked import adding_quantized, float_into_quantized_conv

pytestmark = pytest.mark.pinned


def look_up(page, on_disk, text):
    page.goto(f"{on_disk}index.html")
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    return page.get_by_role("option").first


def follow(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.mark.parametrize(
    ("call", "overload"),
    [
        ('F.interpolate(x, scale_factor=2, mode="bilinear")', "aten.upsample_bilinear2d.vec"),
        ("F.interpolate(x, scale_factor=2)", "aten.upsample_nearest2d.vec"),
    ],
)
def test_what_interpolate_exports_to(page, on_disk, call, overload):
    expect(look_up(page, on_disk, call)).to_contain_text(f"→ {overload}")
    expect(page.locator("[data-match=observed]")).to_contain_text([overload])
    expect(page.locator("[data-match=observed]")).to_contain_text("Core ATen · export keeps it")
    follow(page)
    assert "python/torch.nn.functional.interpolate.html" in page.url
    expect(page.locator(f"[role=main] a[href$='#{overload}']").first).to_be_in_viewport()


def test_what_a_hacked_twin_is(page, on_disk):
    said = "aten.index.Tensor_hacked_twin is a twin of aten.index.Tensor that exists only for TorchScript. Treat it as"
    expect(look_up(page, on_disk, "aten.index.Tensor_hacked_twin")).to_contain_text(said)
    follow(page)
    assert page.url.endswith("ops/aten.index.html#aten.index.Tensor")
    expect(page.get_by_text(said)).to_be_in_viewport(ratio=1)
    expect(page.locator("[id='aten.index.Tensor'] dl").first).to_contain_text("aten.index.Tensor_hacked_twin")


@pytest.mark.parametrize(
    ("message", "place", "said"),
    [
        (adding_quantized, "aten.add.html#aten.add.out", ["got a quantized tensor", "FloatFunctional", "dequantize"]),
        (float_into_quantized_conv, "#quantized.conv2d.new", ["is not quantized", "Quantize the input"]),
        (lambda: NOT_CORE, "#aten.var_mean.correction", ["outside Core ATen", "a decomposition of your own"]),
        (
            lambda: "Could not run 'a::b' with arguments from the 'SparseCPU' backend",
            "errors.html#sparse",
            ["to_dense"],
        ),
        (lambda: "aten::mul.int", "torchscript.html#script-aten.mul", ["Only TorchScript's interpreter has it"]),
    ],
)
def test_the_cause_and_the_cure_are_on_screen(page, on_disk, message, place, said):
    first = look_up(page, on_disk, message())
    for words in said:
        expect(first).to_contain_text(words)
    follow(page)
    assert page.url.endswith(place)
    note = page.locator(".atlas-answer")
    # Until the page has stopped scrolling to the anchor.
    page.wait_for_function("() => new Promise((done, y = scrollY) => setTimeout(() => done(y === scrollY), 150))")
    expect(note).to_be_in_viewport(ratio=1)
    page.reload()
    for words in said:
        expect(note).to_contain_text(words)


def test_an_answer_shows_on_the_page_that_is_open_and_on_no_later_visit(page, on_disk):
    url = f"{on_disk}reference/ops/aten.index.html"
    page.goto(url)
    page.get_by_role("combobox").fill("index.Tensor_hacked_twin")
    page.get_by_role("option").first.click()
    expect(page.locator(".atlas-answer")).to_be_in_viewport()
    page.goto(f"{on_disk}index.html")
    page.goto(f"{url}#aten.index.Tensor")
    expect(page.locator(".atlas-answer")).to_have_count(0)
