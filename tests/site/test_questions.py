"""What readers come to ask. Each answer is one lookup, or at most two clicks, from the front page."""

import re

import pytest

from support.browser import text_in
from support.lookup_cases import NO_KERNEL

pytestmark = pytest.mark.pinned

# A string is a lookup, a tuple is one with the keys that pick a later result, and a list is the link to click and
# the filter to set. Then come patterns for the text that must be in view.
QUESTIONS = {
    "is sum core": (
        "sum",
        [
            r"aten.sum.dim_IntList ◆ Core ATen",
            r"aten.sum.default ◇ not core decomp, export aten.sum.dim_IntList",
        ],
    ),
    "an operator in no table": (
        "_upsample_bilinear2d_aa",
        ["_aa.default ◇ not core no table stays as it is Not core and in no table: a backend has to implement it"],
    ),
    "quantized tensors": (
        ["Quantized kernels"],
        [r"223 overloads of 160 operators", "lower bound", r"^(?!.*aten\.bmm).*quantized\.matmul"],
    ),
    "not on the CPU backend": (
        NO_KERNEL,
        [
            "registered for QuantizedCPU and not for CPU, so it cannot run on a float tensor. Registered for CPU, "
            "with the same packed weights: quantized.linear_dynamic"
        ],
    ),
    "NoQEngine": (
        "NoQEngine",
        [
            r"NoQEngine \(id 0\) means that no engine is selected",
            "This build has fbgemm, qnnpack, onednn, x86. The default is x86",
        ],
    ),
    "a new backend's first operators": (
        ["What to implement first"],
        [r"most often records(?=[^B]*\blinear)(?=[^B]*\badd\.Tensor)(?=[^B]*\btranspose)(?=[^B]*\bview)", "In order"],
    ),
    "a convolution block on XNNPACK": (
        ["Layers together"],
        ["in eval mode", r"XNNPACK: ✓ matches eager in 1 partition\. But with layers named by number[^✓]*✗ raises"],
    ),
    "an eager backend": (
        ["Without a default kernel"],
        ["858 overloads", "at most these", "not the set of 193 core overloads"],
    ),
    "silu": (
        "aten::silu",
        [
            "aten.mul.Tensor, aten.sigmoid.default with float16 also aten._to_copy",
            "In inductor: aten.add.Tensor, aten.div.Tensor, aten.exp.default, aten.neg.default",
            r"With float16: self=f16\[[\d, ]+\] aten._to_copy",
        ],
    ),
    "unfold": (
        "unfold",
        [
            "aten.unfold.default ◇ not core decomp(, inductor)? stays as it is Opting in to decomp reaches core: "
            "aten.as_strided.default"
        ],
    ),
    "not always core": (
        ["What escapes Core ATen", ("Comes from others", "yes")],
        [
            r"aten.var_mean.correction [^:]*aten.std_mean",
            r"aten.linalg_inv_ex.default aten.inverse.default",
            "does not always end in Core ATen",
        ],
    ),
    "attention": ("scaled_dot_product_attention", [r"In export.*C\+\+ composite", "Keep it whole in export"]),
    "LeakyReLU": (
        ("nn.LeakyReLU", "ArrowDown"),
        [
            r"Part of Pattern [^→]+ torch.nn.Linear → torch.nn.LeakyReLU onednn [^→]+ fused only if its backend config",
        ],
    ),
    "declared dtypes": (
        ["Declared, but does not run", ("Backend", "qnnpack")],
        [r"torch.nn.Linear qnnpack .{0,200}dynamic float16: ✗ raises at"],
    ),
    "slower than float32": (
        ["Linear against float32"],
        [
            "depends on the shape and on the engine",
            "break-even",
            r"qnnpack static \d+ of \d+ shapes",
            "1×1×1 eager float32",
        ],
    ),
    "upsample_nearest2d": (
        "upsample_nearest2d.vec",
        [r"aten.upsample_nearest2d.vec ◆ Core ATen [a-z, ]+ stays as it is", r"2\.\d+: dropped from export"],
    ),
    "linalg_vector_norm": (
        "linalg_vector_norm",
        [
            r"Opting in to decomp reaches core: aten.pow.Tensor_Scalar, aten.sum.dim_IntList",
            r"In export since 2\.1[456]",
        ],
    ),
}


@pytest.mark.parametrize(("route", "answers"), QUESTIONS.values(), ids=QUESTIONS)
def test_question(desk, route, answers):
    if isinstance(route, list):
        assert len(route) <= 2
        link = desk.page.locator("[role=main]").get_by_role("link", name=route[0], exact=True)
        page = desk.open(link.get_attribute("href"))
        for label, choice in route[1:]:
            page.locator(f".atlas-controls label:text-matches('^{label}') select").select_option(choice)
    else:
        page = desk.look_up(*route if isinstance(route, tuple) else [route])
    in_view = text_in(page).replace(" ↕", "").replace("↕", "")
    assert [answer for answer in answers if not re.search(answer, in_view)] == [], in_view[:6000]
