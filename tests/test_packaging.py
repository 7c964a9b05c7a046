import os
import re
import subprocess

import pytest

from support.commands import ROOT, python
from torch_atlas.features.export.parts import TRACES
from torch_atlas.store.recorded import recorded_files


@pytest.mark.slow
def test_the_wheel_is_small_and_builds_a_reference_elsewhere(project, tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 10_000_000
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "lib", wheel)
    project.preamble = f"import torch_atlas; assert torch_atlas.__file__.startswith({str(tmp_path)!r})"
    env = {"PYTHONPATH": str(tmp_path / "lib")}
    site = project.build(env=env)
    assert site.broken_links() == []
    assert {
        "_static/atlas/atlas.css",
        "_static/atlas/lookup.js",
        "reference/changes/2.16.html",
    } <= site.contents().keys()
    assert (tmp_path / "lib/torch_atlas/recorded/torch-2.13.0/traces.json").exists()
    assert (tmp_path / "lib/torch_atlas/recorded/architectures.json").exists()
    assert (
        "torch.nn.Linear"
        in python(tmp_path / "lib/bin/torch-atlas", "backend-config", "x86", env=env, cwd=tmp_path).stdout
    )


@pytest.mark.parametrize(
    ("schema", "pattern"), [("readthedocs", ".readthedocs.yaml"), ("github-workflows", ".github/workflows/*.yml")]
)
def test_service_configs_fit_their_schemas(schema, pattern):
    files = list(ROOT.glob(pattern))
    assert all("download.pytorch.org/whl/cpu" in each.read_text() for each in files)
    python("-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", *files)


def test_the_published_site_is_built_on_the_newest_recorded_release():
    asking = "make -s newest-recorded"
    assert (
        subprocess.check_output(asking.split(), cwd=ROOT, text=True, env={"PATH": os.environ["PATH"]}).strip()
        == list(recorded_files(TRACES))[-1]
    )
    assert f"torch==$({asking})" in (ROOT / ".readthedocs.yaml").read_text()
    assert f"make html TORCH=$({asking})" in (ROOT / ".github/workflows/site.yml").read_text()


def test_no_workflow_uses_an_action_that_runs_on_node_20():
    first_on_node_24 = {
        "checkout": 5,
        "setup-python": 6,
        "upload-artifact": 6,
        "upload-pages-artifact": 5,
        "deploy-pages": 5,
    }
    workflows = "".join(each.read_text() for each in ROOT.glob(".github/workflows/*.yml"))
    used = re.findall(r"uses: (?:actions/)?(\S+)@v?(\w+)", workflows)
    assert used
    assert [(name, major) for name, major in used if int(major) < first_on_node_24[name]] == []
