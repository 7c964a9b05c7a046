"""Nothing of the user's is lost."""

import pytest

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
    (project.source / "reference/ops").symlink_to(outside)
    assert "leads out of the source directory" in project.run(status=2).stderr
    assert list(outside.iterdir()) == []
