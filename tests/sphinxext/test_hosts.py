"""The directives alone, in someone else's project."""

import shutil
import zlib

import pytest

from support.commands import ROOT, oldest_sphinx, python
from support.edits import of_version
from support.facts import SNAPSHOT
from support.sites import Project, Site

pytestmark = pytest.mark.slow

# What only that directive shows, worked out from PyTorch's registries and from the files of the project.
DIRECTIVES = {
    "backend-config x86": "torch.nn.ReLU input quint8, output quint8",
    "backend-matrix": "(Conv2d, any) → torch.add: quint8 – ○",
    "patterns x86": "torch.nn.Linear → torch.nn.ReLU 1 torch.ao.quantization.fx.fuse_handler.DefaultFuseHandler",
    "decompositions decomp": "aten.unfold.default torch._refs.unfold",
    "operator aten.silu": "aten::silu(Tensor self) -> Tensor",
    "engines": "qnnpack 2 supported by this build",
    "benchmarks": "These results are from torch 2.0.0",
    "coverage mine": "unflod on line 3. The nearest name is aten.unfold",
    "changes 2.6 2.7": "From torch 2.6.0 to 2.7",
    "overview": "What does this operator become?",
}


@pytest.fixture
def stored(tmp_path, small):
    project = Project(tmp_path)
    project.use(small)
    project.write("ops.txt", "sigmoid\nas_strided\nunflod\n")
    shutil.copy(ROOT / "tests/store/data/benchmarks-1.json", project.source / "timings.json")
    project.settings |= {
        "atlas_snapshot": "snapshot.json",
        "atlas_op_sets": {"mine": "ops.txt"},
        "atlas_benchmarks": "timings.json",
    }
    return project


@pytest.mark.parametrize("old", [False, True], ids=["newest", "7.2.6"])
@pytest.mark.parametrize("theme", ["alabaster", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme"])
def test_every_directive_works_alone(stored, theme, old):
    (stored.source / "index.rst").rename(stored.source / "contents.rst")
    stored.settings |= {"html_theme": theme, "root_doc": "contents", "nitpicky": True}
    stored.page("roles", ":atlas:op:`aten.nowhere`")
    for number, each in enumerate(DIRECTIVES):
        name, _, arguments = each.partition(" ")
        stored.page(f"rest{number}", f".. atlas:{name}:: {arguments}")
        opening = "---\norphan: true\n---\n# Page\n{atlas:backend}`x86` [](roles)"
        stored.write(f"myst{number}.md", f"{opening}\n\n```{{atlas:{name}}} {arguments}\n```")
    stored.configure()
    sources = sorted(stored.source.rglob("*"))
    site = stored.build(env=oldest_sphinx() if old else None)
    assert ("v7.2.6" in stored.log) == old
    for markup in ("rest", "myst"):
        texts = [site.text(f"{markup}{number}").replace(" ", "") for number in range(len(DIRECTIVES))]
        for expected in DIRECTIVES.values():
            assert [expected.replace(" ", "") in text for text in texts] == [
                each == expected for each in DIRECTIVES.values()
            ]
    assert "aten.nowhere" in site.text("roles")
    assert site.page("roles").xpath("//a[contains(., 'aten.nowhere')]") == []
    assert sorted(stored.source.rglob("*")) == sources
    assert [link for link in site.broken_links() if "_static" not in link] == []


# It notes the process's state before we are loaded, and compares at every later event.
WATCH_PROCESS = """
import gc
def state(app):
    return app.parallel, gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
found = 2, gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
def setup(app):
    def check(app, *arguments):
        assert state(app) == found, (state(app), found)
    for event in ("builder-inited", "source-read", "doctree-resolved", "html-page-context", "build-finished"):
        app.connect(event, check, priority=900)
    def merged(app, env, docnames, other):
        assert not [name for name in other.tocs.keys() - set(docnames) if name.startswith("reference/")]
        print("merged a fork")
    app.connect("env-merge-info", merged)
"""


def test_a_parallel_build_on_the_oldest_sphinx_leaves_the_hosts_process_as_it_was(project):
    project.settings["html_theme"] = "furo"
    project.preamble += WATCH_PROCESS
    site = project.build("-j", "2", env=oldest_sphinx())
    assert "merged a fork" in project.log
    assert site.broken_links() == []
    before = site.times()
    assert project.build("-j", "2", env=oldest_sphinx()).times() == before


TWO_APPLICATIONS = """
import sys
from sphinx.application import Sphinx
source, out = sys.argv[1:]
overrides = {name: {"atlas_snapshot": f"{name}.json"} for name in ("one", "other")}
apps = [Sphinx(source, source, f"{out}/{name}", f"{out}/trees", "html", overrides[name]) for name in overrides]
for app in apps:
    app.build(force_all=True)
"""


def test_two_applications_in_one_process_keep_their_own_facts(host, small):
    for name, version in (("one", "7.1.0"), ("other", "7.2.0")):
        SNAPSHOT.write(host.source / f"{name}.json", of_version(small, version))
    host.page("page", ".. atlas:engines::")
    host.configure()
    python("-c", TWO_APPLICATIONS, host.source, host.folder)
    assert "Read from a snapshot of torch 7.1.0" in Site(host.folder / "one").text("page")
    assert "Read from a snapshot of torch 7.2.0" in Site(host.folder / "other").text("page")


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
        "aten.unfold.*\n\n.. atlas:changes:: 2.6 2.13\n   :rows: aten.upsample_nearest2d.vec",
    )
    site = stored.build()
    assert [len(row) for row in site.rows("page", 0)] == [2, 2, 2]
    assert site.rows("page", 1) == [[f"ReLU: {each}", "✓"] for each in ("overall", "static", "QAT", "quint8")]
    assert [row[0] for row in site.rows("page", 2)] == ["aten.silu.default", "aten.silu.out"]
    changes = site.page("page").xpath("//div[@class='atlas']")[-1].xpath(".//tbody/tr/th")
    assert {each.text_content() for each in changes} == {"aten.upsample_nearest2d.vec"}
    assert site.broken_links() == []


def test_each_warning_has_a_place_and_can_be_suppressed(project):
    project.settings |= {"atlas_imports": ["unused"], "atlas_fresh": True}
    project.page(
        "page", ".. atlas:backend-config:: nothing\n\n.. atlas:engines::\n   :columns: colour\n\n:atlas:op:`aten.nope`"
    )
    warnings = project.run().stderr.splitlines()
    expected = [
        "conf.py:1: WARNING: atlas_snapshot is set, so the settings that import",
        "conf.py:1: WARNING: atlas_snapshot is set, so atlas_fresh",
        "page.rst:6: WARNING: atlas:backend-config: There is no backend",
        "page.rst:8: WARNING: atlas:engines: There is no column",
        "page.rst:11: WARNING: There is no operator",
    ]
    assert [part in line for part, line in zip(expected, warnings, strict=True)] == [True] * 5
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
    site = host.build("-D", "atlas_fresh=1", process=True, env={"TORCH_ATLAS_CACHE": str(host.folder / "cache")})
    assert "reading torch" in host.log
    assert len(site.rows("page")) > 150
    assert "torch-atlas bench -o" in site.text("page")
    assert "probing" not in host.log
    assert "tracing" not in host.log
