"""Does this architecture run there?"""

import re

import pytest

from support.browser import text_in
from torch_atlas.calls.architectures import real_architectures

pytestmark = pytest.mark.pinned


@pytest.mark.parametrize(
    "query", ["whisper onnx", "Whisper", "transformers:whisper", "Does Whisper run on ONNX Runtime?"]
)
def test_whisper_runs_on_onnx_and_on_executorch(desk, query):
    said = " ".join(text_in(desk.look_up(query)).split())
    assert "ONNX: ✓ works. It ran" in said and "ExecuTorch portable: ✓ works. It ran" in said
    assert re.search(r"XNNPACK: ✓ works\. It ran[^:]*partitions[^:]*the portable kernels run", said)


@pytest.mark.parametrize(
    ("query", "title"), [("resnet50 core ml", "resnet50"), ("llama xnnpack", "llama"), ("t5 onnx", "t5")]
)
def test_an_architecture_and_a_runtime_lead_to_its_page(desk, query, title):
    assert desk.look_up(query).locator("h1").inner_text().startswith(f"{title} (")


def test_architectures_and_operators_link_both_ways(full_site):
    def links(path):
        return {each.partition("#")[0] for each in full_site.page(f"reference/{path}").xpath("//a/@href")}

    assert "../../ops/aten.histc.html" in links("models/transformers/mixtral") - links("models/transformers/llama")
    known = real_architectures()
    users = {known.architectures[place].name.replace(":", "/") for place in known.of("aten.histc.default").users}
    assert {each for each in links("ops/aten.histc") if "/models/" in each} == {
        f"../models/{each}.html" for each in users
    }


def test_a_page_says_how_its_model_was_shrunk_and_the_matrix_what_ran(full_site):
    assert "num_hidden_layers 32 → 2" in full_site.text("reference/models/transformers/llama")
    rows = {name: cells for name, *cells in full_site.rows("reference/models")}
    assert len(full_site.rows("reference/models")) == len(real_architectures().architectures)
    assert (rows["llama"][0], rows["t5"][0], rows["llama"][-1]) == (
        "✓",
        "!",
        "○",
    )


def test_the_score_lists_its_misses(full_site):
    assert "transformers:t5 on ONNX fails with" in full_site.text("reference/models/foresight").partition("Misses")[2]
