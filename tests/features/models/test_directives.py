import pytest
import torch

from support import troubled
from support.commands import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.pinned]


def test_a_project_shows_its_own_models_and_notices_a_new_file(host):
    host.preamble = f"import sys; sys.path.insert(0, {str(ROOT / 'tests/support')!r})"
    host.settings["atlas_models"] = {"graph": "troubled:scatter", "saved": "net.pt2"}
    host.page("one", ".. atlas:model:: graph\n   :columns: onnx\n\n.. atlas:model:: timm:resnet50")
    host.page("all", ":atlas:model:`graph`\n\n.. atlas:model-matrix::\n   :columns: onnx xnnpack")
    for make, marks in ((troubled.numbered, ["○", "⊘"]), (troubled.named, ["○", "○"])):
        torch.export.save(torch.export.export(*make()), host.source / "net.pt2")
        site = host.build()
        assert site.rows("all") == [["graph", "⊘", "⊘"], ["saved", *marks]]
    assert "ONNX: ⊘ foreseen to fail: aten.scatter_reduce.two" in site.text("one")
    assert "XNNPACK: ✓ works. It ran and matches eager mode; all is delegated, in 1 partition" in site.text("one")
    assert "one.html#model-graph" in site.page("all").xpath("//a/@href")


def test_a_model_that_is_not_there_gets_a_message(host):
    host.settings["atlas_models"] = {"gone": "absent:model"}
    host.page("one", ".. atlas:model:: gone\n\n.. atlas:model:: transformers:wisper")
    said = host.run().stderr
    assert "atlas_models['gone']: model: there is no module called 'absent'" in said
    assert "Did you mean transformers:whisper" in said
