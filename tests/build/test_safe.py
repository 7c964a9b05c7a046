"""Nothing of the user's is lost, and a build that went wrong does not spoil the next."""

import os

import pytest
from msgspec.structs import replace

pytestmark = pytest.mark.slow

SABOTAGE = """
import os, signal
def setup(app):
    def strike(name):
        if name == "reference/ops/aten.silu" and os.environ.get("KILL"):
            os.kill(os.getpid(), signal.SIGKILL)
    def while_writing(app, name, *_):
        if name == "reference/ops/aten.silu" and os.environ.get("KILL") == "writing":
            (app.outdir / f"{name}.html").write_text("<html>half")
            strike(name)
    def full_disk(app, error):
        if os.environ.get("FULL"):
            (app.outdir / "reference/ops/aten.silu.html").write_text("<html>half")
    app.connect("html-page-context", while_writing)
    app.connect("source-read", lambda app, name, _: os.environ.get("KILL") == "reading" and strike(name))
    app.connect("build-finished", full_disk, priority=100)
"""


def test_hand_written_files_in_the_generated_folder_stay(project):
    mine = {
        "reference/notes.rst": ":orphan:\n\nNotes\n=====\n",
        "reference/ops/mine.txt": "mine",
        "reference/legend.md": "---\norphan: true\n---\n# Mine\n",
        "extra/llms.txt": "mine",
    }
    for name, text in mine.items():
        project.write(name, text)
    project.settings |= {"html_extra_path": ["extra"]}
    assert "legend.md:1: WARNING: This file has the name of a generated page" in project.run().stderr
    project.settings |= {"suppress_warnings": ["atlas.conflict"]}
    assert project.build().text("reference/legend").startswith("Mine")
    project.settings["atlas_pages"] = "moved"
    project.write("index.rst", "Host\n====\n")
    site = project.build()
    assert {name: (project.source / name).read_text() for name in mine} == mine
    assert list((project.source / "reference").rglob("*.atlas")) == []
    assert sorted(name for name in site.contents() if name.startswith("reference/")) == [
        "reference/legend.html",
        "reference/notes.html",
    ]
    assert site.contents()["llms.txt"] == b"mine"


def test_a_foreign_file_with_our_suffix_stays(project):
    project.write("reference/engines.atlas", "mine")
    project.write("reference/map.atlas", "mine")
    project.run()
    assert [(project.source / f"reference/{name}.atlas").read_text() for name in ("engines", "map")] == ["mine", "mine"]


@pytest.mark.parametrize("folder", ["../outside", "link", "."])
def test_a_path_outside_the_source_tree_is_refused(project, folder):
    (outside := project.folder / "outside").mkdir()
    (project.source / "link").symlink_to(outside)
    project.settings["atlas_pages"] = folder
    assert "is not a folder below the source directory" in project.run(status=2).stderr
    assert list(outside.iterdir()) == []


def test_a_link_inside_the_folder_leads_nothing_outside(project):
    (outside := project.folder / "outside").mkdir()
    (project.source / "reference").mkdir()
    (project.source / "reference/ops").symlink_to(outside)
    assert "leads out of the source directory" in project.run(status=2).stderr
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("mishap", [{"KILL": "reading"}, {"KILL": "writing"}, {"FULL": "1"}], ids=str)
def test_the_build_after_a_mishap_is_right(project, small, mishap):
    project.preamble += SABOTAGE
    project.build()
    project.use(replace(small, build=replace(small.build, version="3.0.0")))
    project.run(env=mishap, status=-9 if "KILL" in mishap else 0)
    assert "torch 3.0.0" in project.build().text("reference/ops/aten.silu")


def test_a_disk_that_fills_while_pages_are_made_gets_one_message(project):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))"
    preamble, project.preamble = project.preamble, f"{project.preamble}\n{limit}"
    error = project.run(status=2, env={"PYTHONDONTWRITEBYTECODE": "1"}).stderr
    assert "must be writable and have room" in error
    assert "Traceback" not in error
    project.preamble = preamble
    assert project.build().broken_links() == []


def test_a_stub_or_download_that_was_removed_comes_back(project):
    site = project.build()
    before = site.contents()
    for path in (
        project.source / "reference/matrix.atlas",
        site.folder / "_atlas/x86_backend_config.txt",
        site.folder / "_atlas/ops/aten.silu.json",
    ):
        path.unlink()
    assert project.build().contents().keys() == before.keys()


def test_an_unwritable_cache_costs_one_warning(host):
    host.page("table", ".. atlas:backend-config:: x86")
    done = host.run(env={"TORCH_ATLAS_CACHE": f"{os.devnull}/cache"})
    assert done.stderr.count("WARNING") == 1
    assert "conf.py:1: WARNING: cannot write to the cache" in done.stderr
    assert "quint8" in (host.folder / "html/table.html").read_text()
