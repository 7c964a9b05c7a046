"""Nothing of the user's is lost."""

import pytest

from support.edits import without_operator

pytestmark = pytest.mark.slow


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
    (project.source / "reference/tables").symlink_to(outside)
    assert "leads out of the source directory" in project.run(status=2).stderr
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("kind", ["excluded file", "link"])
def test_what_is_in_the_way_of_a_page_stays(project, kind):
    path = project.source / "reference/engines.atlas"
    project.write("reference/engines.atlas", "mine")
    project.settings["exclude_patterns"] = ["reference/engines.*"]
    if kind == "link":
        path.unlink()
        path.symlink_to("nowhere")
    assert "engines.atlas is in the way of a generated page" in project.run(status=2).stderr
    assert path.is_symlink() if kind == "link" else path.read_text() == "mine"


def test_files_that_others_put_into_the_output_stay(project, small):
    project.settings["html_baseurl"] = "https://example.org/"
    site = project.build()
    mine = [site.folder / name for name in ("llms.txt", "sitemap.xml", "reference/ops/aten.unfold.html")]
    for path in mine:
        path.write_text("mine")
    # The list of our outputs may come from an old copy of the site, or be damaged.
    (outside := project.folder / "outside.txt").write_text("mine")
    manifest = site.folder / ".atlas-outputs"
    manifest.write_text(manifest.read_text().replace('"files":[', '"files":["../outside.txt",'))
    assert "outside" in manifest.read_text()
    project.use(without_operator(small, "aten.unfold"))
    project.settings["html_baseurl"] = ""
    project.build()
    assert [path.read_text() for path in (*mine, outside)] == ["mine"] * 4
