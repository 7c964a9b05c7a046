"""The directives alone, in someone else's project."""

import shutil
import zlib

import pytest

from support.commands import ROOT, missing_tool
from support.sites import Project

pytestmark = pytest.mark.slow

DIRECTIVES = {
    "backend-config x86": "quint8",
    "backend-matrix": "onednn",
    "patterns x86": "DefaultFuseHandler",
    "decompositions decomp": "aten.unfold.default",
    "operator aten.silu": "aten.sigmoid.default",
    "engines": "NoQEngine",
    "benchmarks": "0.50",
    "coverage mine": "reachable",
    "changes 2.6 2.7": "From torch 2.6.0 to 2.7",
    "overview": "What does this operator become?",
}


@pytest.fixture
def stored(tmp_path, small):
    project = Project(tmp_path)
    project.use(small)
    project.write("ops.txt", "sigmoid\nas_strided\nunflod\n")
    shutil.copy(ROOT / "tests/model/data/benchmarks-1.json", project.source / "timings.json")
    project.settings |= {
        "atlas_snapshot": "snapshot.json",
        "atlas_op_sets": {"mine": "ops.txt"},
        "atlas_benchmarks": "timings.json",
    }
    return project


def oldest_sphinx():
    folder = ROOT / ".venv/sphinx7"
    return {"PYTHONPATH": str(folder)} if folder.exists() else missing_tool("Sphinx 7.2.6 is not there")


@pytest.mark.parametrize("old", [False, True], ids=["newest", "7.2.6"])
@pytest.mark.parametrize("theme", ["alabaster", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme"])
def test_every_directive_works_alone(stored, theme, old):
    (stored.source / "index.rst").rename(stored.source / "contents.rst")
    stored.settings |= {"html_theme": theme, "root_doc": "contents", "nitpicky": True}
    stored.page(
        "rest",
        ":atlas:op:`aten.nowhere`\n\n"
        + "\n\n".join(".. atlas:{}:: {}".format(*each.partition(" ")[::2]) for each in DIRECTIVES),
    )
    fences = "\n".join("```{{atlas:{}}} {}\n```".format(*each.partition(" ")[::2]) for each in DIRECTIVES)
    stored.write("myst.md", f"---\norphan: true\n---\n# Page\n{{atlas:backend}}`x86` [](rest)\n\n{fences}")
    stored.configure()
    sources = sorted(stored.source.rglob("*"))
    site = stored.build(env=oldest_sphinx() if old else None)
    assert ("v7.2.6" in stored.log) == old
    for page in ("rest", "myst"):
        assert [each for each, expected in DIRECTIVES.items() if expected not in site.text(page)] == []
    assert "unflod on line 3. The nearest name is aten.unfold" in site.text("rest")
    assert "These results are from torch 2.0.0" in site.text("rest")
    assert sorted(stored.source.rglob("*")) == sources
    assert [link for link in site.broken_links() if "_static" not in link] == []


WATCH_JOBS = """
def setup(app):
    def merged(app, env, docnames, other):
        assert not [name for name in other.tocs.keys() - set(docnames) if name.startswith("reference/")]
    app.connect("env-merge-info", merged)
    app.connect("doctree-resolved", lambda app, tree, name: print(f"jobs while writing: {app.parallel}"))
    app.connect("build-finished", lambda app, error: print(f"jobs at the end: {app.parallel}"), priority=900)
"""


def test_the_full_reference_builds_in_parallel_on_the_oldest_sphinx(project):
    project.settings["html_theme"] = "furo"
    project.preamble += WATCH_JOBS
    site = project.build("-j", "2", env=oldest_sphinx())
    # Sphinx counts its main process as one of them when it writes.
    assert "jobs while writing: 3" in project.log
    assert "jobs at the end: 2" in project.log
    assert site.broken_links() == []
    before = site.times()
    assert project.build(env=oldest_sphinx()).times() == before


def test_with_no_directive_it_does_nothing(host):
    ours = host.build(env={"TORCH_ATLAS_CACHE": str(host.folder / "cache")}).contents()
    host.settings["extensions"] = ["myst_parser"]
    plain = host.build(out="plain").contents()
    assert ours.keys() == plain.keys()
    assert ours["index.html"] == plain["index.html"]
    assert not (host.folder / "cache").exists()


def test_options_choose_rows_and_columns(stored):
    stored.page(
        "page",
        ".. atlas:backend-config:: onednn\n   :rows: torch.nn.Linear*, (torch.nn.Conv2d,*)+torch.add\n   :columns: "
        "observation\n\n"
        ".. atlas:backend-matrix::\n   :rows: torch.nn.ReLU\n   :columns: x86\n   :observed:\n\n"
        ".. atlas:decompositions:: decomp\n   :rows: aten.silu\n\n.. atlas:decompositions:: decomp\n   :rows: "
        "aten.unfold.*",
    )
    site = stored.build()
    assert [len(row) for row in site.rows("page", 0)] == [2, 2, 2]
    assert site.rows("page", 1) == [["torch.nn.ReLU", "○ quint8 ✓ quantized"]]
    assert [row[0] for row in site.rows("page", 2)] == ["aten.silu.default", "aten.silu.out"]
    assert site.broken_links() == []


def test_each_warning_has_a_place_and_can_be_suppressed(project):
    project.settings |= {"atlas_imports": ["unused"]}
    project.page(
        "page", ".. atlas:backend-config:: nothing\n\n.. atlas:engines::\n   :columns: colour\n\n:atlas:op:`aten.nope`"
    )
    warnings = project.run().stderr.splitlines()
    expected = [
        "conf.py:1: WARNING: atlas_snapshot is set",
        "page.rst:6: WARNING: atlas:backend-config: There is no backend",
        "page.rst:8: WARNING: atlas:engines: There is no column",
        "page.rst:11: WARNING: There is no operator",
    ]
    assert [part in line for part, line in zip(expected, warnings, strict=True)] == [True] * 4
    project.settings["suppress_warnings"] = [f"atlas.{each}" for each in ("config", "directive", "ref")]
    project.build("-E")


def test_names_with_no_page_link_by_intersphinx(stored):
    entries = (
        b"aten.unfold.default atlas:op 1 ops/aten.unfold.html#$ -\ntorch.ao.nn.qat.Linear py:class 1 qat.html#$ -\n"
    )
    header = b"# Sphinx inventory version 2\n# Project: a\n# Version: 1\n# The rest is compressed with zlib.\n"
    (stored.source / "published.inv").write_bytes(header + zlib.compress(entries))
    stored.settings["extensions"] += ["sphinx.ext.intersphinx"]
    stored.settings["intersphinx_mapping"] = {"atlas": ("https://example.org/", "published.inv")}
    stored.page(
        "page", ":atlas:op:`aten::unfold.default`\n\n.. atlas:decompositions:: decomp\n\n.. atlas:backend-config:: x86"
    )
    for out, env in (("html", None), ("old", oldest_sphinx())):
        links = stored.build(out=out, env=env).page("page").xpath("//@href")
        assert links.count("https://example.org/ops/aten.unfold.html#aten.unfold.default") == 2
        assert "https://example.org/qat.html#torch.ao.nn.qat.Linear" in links


def test_every_kind_of_object_has_a_role(project):
    objects = {
        "op": "aten.__and__.Tensor",
        "pattern": "torch.nn.Linear+torch.nn.ReLU",
        "backend": "x86",
        "table": "jit",
        "registry": "eager-fusions",
        "engine": "qnnpack",
    }
    project.page("rest", " ".join(f":atlas:{kind}:`{name}`" for kind, name in objects.items()))
    project.write(
        "myst.md",
        "---\norphan: true\n---\n# Page\n" + " ".join(f"{{atlas:{kind}}}`{name}`" for kind, name in objects.items()),
    )
    site = project.build("-n")
    for page in ("rest", "myst"):
        assert site.page(page).xpath("//*[@role='main']//p/a/@href") == [
            site.inventory()[each] for each in objects.items()
        ]


def test_a_live_table_needs_no_traces_and_ignores_a_mocked_torch(host):
    host.settings["extensions"] += ["sphinx.ext.autodoc"]
    host.preamble = "import os, sys; sys.path.insert(0, os.getcwd())"
    host.settings["autodoc_mock_imports"] = ["torch"]
    host.write("mine.py", "import torch\ndef f():\n    'Uses torch.'")
    host.page("page", ".. autofunction:: mine.f\n\n.. atlas:backend-config:: qnnpack\n\n.. atlas:benchmarks::")
    site = host.build(env={"TORCH_ATLAS_CACHE": str(host.folder / "cache")})
    assert len(site.rows("page")) > 150
    assert "torch-atlas bench -o" in site.text("page")
    assert "probing" not in host.log
    assert "tracing" not in host.log
