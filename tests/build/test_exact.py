"""However a site was built, it is the one that a clean build gives."""

import random
import shutil

import pytest

from support.commands import ROOT
from support.edits import of_version, with_tag, without_backend, without_operator
from support.sites import differences, rewritten

pytestmark = pytest.mark.slow

ROLES = ":atlas:op:`aten.unfold` :atlas:backend:`onednn`\n\n.. atlas:operator:: aten.silu"
QUIET = {"suppress_warnings": ["atlas.ref", "atlas.directive"]}


def test_parallel_elsewhere_and_with_another_seed_and_zone_gives_the_same(project, tmp_path):
    project.settings["html_theme"] = "furo"
    project.page("roles", ROLES)
    serial = project.build(env={"PYTHONHASHSEED": "1", "TZ": "UTC"})
    parallel = project.clean_build(tmp_path / "else where", "-j", "2", env={"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"})
    assert differences(serial, parallel) == []
    assert serial.broken_links() == []


def test_only_affected_pages_are_written(project, small):
    project.page("roles", ROLES)
    project.page("notes", "Some text.")
    project.settings |= QUIET
    site = project.build()

    def written_after(edit):
        before = site.times()
        edit()
        return rewritten(before, project.build().times()) - {"index.html", "genindex.html", "search.html"}

    assert written_after(lambda: None) == set()
    assert written_after(lambda: project.page("notes", "Other text.")) == {"notes.html"}
    assert "0 added, 1 changed" in project.log
    tagged = with_tag(small, "aten.sigmoid", "novel")
    assert written_after(lambda: project.use(tagged)) == {"reference/ops/aten.sigmoid.html"}
    written = written_after(lambda: project.use(without_operator(tagged, "aten.unfold")))
    assert {"roles.html", "reference/operators.html"} <= written
    assert not {"notes.html", "reference/ops/aten.silu.html", "reference/matrix.html"} & written
    assert not [name for name in site.contents() if "aten.unfold." in name]
    assert not (project.source / "reference/ops/aten.unfold.atlas").exists()
    assert ("op", "aten.unfold") not in site.inventory()
    assert site.broken_links() == []
    newer = of_version(small, "3.0.0")
    assert "notes.html" not in written_after(lambda: project.use(newer))
    assert "torch 3.0.0" in site.text("reference/ops/aten.silu")
    assert "torch 3.0.0" in site.text("roles")


def test_a_new_version_of_the_package_updates_the_pages(project, tmp_path):
    package = shutil.copytree(ROOT / "ext/torch_atlas", tmp_path / "lib/torch_atlas")
    env = {"PYTHONPATH": str(package.parent)}
    site = project.build(env=env)

    def edit(name, old, new):
        (package / name).write_text((package / name).read_text().replace(old, new))
        before = site.times()
        return rewritten(before, project.build(env=env).times())

    assert "reference/ops/aten.silu.html" not in edit("views/engines.py", "An engine is", "One engine is")
    assert "One engine is" in site.text("reference/engines")
    edit("sphinxext/html.py", "Breadcrumbs", "Trail")
    assert site.page("reference/ops/aten.silu").xpath("//nav[@aria-label='Trail']")


@pytest.mark.parametrize("seed", [0, 1])
def test_random_edits_end_as_a_clean_build_does(project, small, tmp_path, seed):
    chance = random.Random(seed)
    operators = sorted({each.operator for each in small.operators.overloads})
    project.settings |= QUIET | {"html_theme": "furo"}
    project.write("index.rst", "Host\n====\n\n.. toctree::\n   :glob:\n\n   */index\n")
    project.page("roles", ROLES)
    snapshot = small
    changes = [
        lambda: without_operator(snapshot, chance.choice(operators)),
        lambda: with_tag(snapshot, chance.choice(operators), "core"),
        lambda: without_backend(snapshot, chance.choice(sorted(small.backends))),
        lambda: small,
    ]
    edits = [
        lambda: project.page("more", f".. atlas:backend-config:: {chance.choice(sorted(small.backends))}"),
        lambda: project.page("more", "No directive."),
        lambda: project.settings.update(atlas_pages=chance.choice(["reference", "api"])),
        lambda: project.settings.update(html_baseurl=chance.choice(["", "https://example.org/"])),
    ]
    project.build()
    for step in range(4):
        project.use(snapshot := chance.choice(changes)())
        chance.choice(edits)()
        assert differences(project.build(), project.clean_build(tmp_path / str(step))) == [], step
