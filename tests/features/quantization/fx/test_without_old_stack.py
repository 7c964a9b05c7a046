import shutil

import pytest

from support import without_old_stack
from support.commands import python
from support.facts import SNAPSHOT

#: What the small snapshot takes from quantization, read from a torch that lacks it.
READING = """
import sys
from pathlib import Path
from support.facts import SNAPSHOT, live_facts
from support.small import small_snapshot
from msgspec.structs import replace
from torch_atlas.features.quantization.pt2e.parts import QUANTIZERS
facts = live_facts(cache=Path("cache"))
small = small_snapshot(facts)
SNAPSHOT.write(Path("gone.json"), replace(small, quantizers={"xnnpack": facts.get(QUANTIZERS, "xnnpack")}))
"""


@pytest.mark.slow
@pytest.mark.pinned
def test_the_site_builds_and_says_what_is_gone(project, tmp_path):
    (tmp_path / "path").mkdir()
    shutil.copy(without_old_stack.__file__, tmp_path / "path/sitecustomize.py")
    tests = without_old_stack.__file__.rpartition("/support/")[0]
    python("-c", READING, cwd=tmp_path, env={"PYTHONPATH": f"{tmp_path / 'path'}:{tests}"})
    project.use(SNAPSHOT.read(tmp_path / "gone.json"))
    site = project.build()
    for page in ("backends", "backends/x86", "matrix", "not-running", "moving-to-pt2e"):
        assert "is not in this torch" in site.text(f"reference/{page}"), page
    assert "int8 kernel" in site.text("reference/patterns/torch.nn.-linear")
    assert "aten.sigmoid.default" in site.text("reference/ops/aten.silu")
    assert site.broken_links() == []
