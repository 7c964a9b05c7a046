"""However a site was built, it is the one that a clean build gives."""

import random
import re

import pytest

from support.commands import ROOT, package_copy
from support.edits import of_version, with_tag, without_backend, without_operator
from support.facts import SNAPSHOT
from support.sampling import THOROUGH
from support.sites import WITHOUT_RELEASES, differences, rewritten

pytestmark = pytest.mark.slow

ROLES = ":atlas:op:`aten.unfold` :atlas:backend:`onednn`\n\n.. atlas:operator:: aten.silu"
QUIET = {"suppress_warnings": ["atlas.ref", "atlas.directive"]}
# The installed torch is read whole, as in any live build, and only a few pages are made of it.
CUT_DOWN = """
from support.facts import stored_facts
from support.small import small_snapshot
from torch_atlas.sphinxext import sources
whole = sources.Catalog
mock.patch.object(sources, "Catalog", lambda facts, *rest, **options: whole(
    stored_facts(small_snapshot(facts, backends=["x86", "mine"])), *rest, **options
)).start()
"""
TELL_OF_RUNS = """
from unittest import mock
from torch_atlas.sphinxext import directives
run = directives._evaluate
mock.patch.object(directives, "_evaluate", lambda *arguments: print("a directive ran") or run(*arguments)).start()
"""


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
    assert ("op", "aten.unfold") not in site.inventory()
    assert site.broken_links() == []
    newer = of_version(small, "3.0.0")
    assert "notes.html" not in written_after(lambda: project.use(newer))
    assert "torch 3.0.0" in site.text("reference/ops/aten.silu")
    assert "torch 3.0.0" in site.text("roles")


def test_a_new_version_of_the_package_updates_the_pages(project, tmp_path):
    package, env = package_copy(tmp_path)
    site = project.build(env=env)

    def edit(name, old, new):
        (package / name).write_text((package / name).read_text().replace(old, new))
        before = site.times()
        return rewritten(before, project.build(env=env).times())

    assert "reference/ops/aten.silu.html" not in edit(
        "features/quantization/patterns/engines.py", "An engine is", "One engine is"
    )
    assert "One engine is" in site.text("reference/engines")
    edit("document/html.py", "Breadcrumbs", "Trail")
    assert site.page("reference/ops/aten.silu").xpath("//nav[@aria-label='Trail']")


def test_each_setting_and_the_file_that_it_names_updates_the_pages(project):
    project.write("ops.txt", "aten.silu\naten.first")
    project.write("timings.json", timings := (ROOT / "docs/data/benchmarks.json").read_text())
    project.settings |= {"atlas_op_sets": {"mine": "ops.txt"}, "atlas_benchmarks": "timings.json"}
    project.write("index.rst", "Host\n====\n\n.. toctree::\n   :glob:\n\n   */index\n")
    site = project.build()
    project.write("ops.txt", "aten.silu\naten.second")
    assert "aten.second" in project.build().text("reference/op-sets/mine")
    project.write("timings.json", re.sub(r'"cpu": ".*?"', '"cpu": "An abacus"', timings))
    assert "An abacus" in project.build().text("reference/benchmarks")
    project.settings["atlas_op_sets"] = {"renamed": "ops.txt"}
    assert "aten.second" in project.build().text("reference/op-sets/renamed")
    project.settings["atlas_pages"] = "api"
    project.build()
    assert {name.partition("/")[0] for name in site.times() if "/" in name} == {"api"}


def test_an_edit_to_a_file_that_an_op_set_includes_updates_the_pages(project):
    project.write("ops/all.rst", "- aten.silu\n\n.. include:: more.inc\n\nParked\n======\n\n- aten.parked")
    project.write("ops/more.inc", "- aten.first")
    project.settings |= {"atlas_op_sets": {"mine": "ops/all.rst#ignore:parked"}, "exclude_patterns": ["ops"]}
    project.write("index.rst", "Host\n====\n\n.. toctree::\n   :glob:\n\n   */index\n")
    shown = project.build().text("reference/op-sets/mine")
    assert ("aten.first" in shown, "aten.parked" in shown) == (True, False)
    project.write("ops/more.inc", "- aten.second")
    assert "aten.second" in project.build().text("reference/op-sets/mine")


def test_an_edit_to_a_live_registry_updates_the_generated_pages(host, full_facts):
    host.preamble += f"; sys.path.append({str(ROOT / 'tests')!r})\n{WITHOUT_RELEASES}\n{CUT_DOWN}"
    host.settings |= {"atlas_pages": "reference", "atlas_op_sets": {"mine": "ops.txt"}}
    host.settings["atlas_backends"] = {"mine": "mine:CONFIG"}
    host.write("index.rst", "Host\n====\n\n.. toctree::\n\n   reference/index\n")
    host.write("ops.txt", "aten.silu\naten.first")
    host.write("mine.py", "import torch; CONFIG = {'configs': [{'pattern': torch.nn.Linear}]}")
    before = host.build().times()
    host.write("mine.py", "import torch; CONFIG = {'configs': [{'pattern': torch.nn.ReLU}]}")
    site = host.build()
    assert [row[0] for row in site.rows("reference/backends/mine")] == ["torch.nn.ReLU"]
    assert not [name for name in rewritten(before, site.times()) if "/tables/" in name]
    host.write("ops.txt", "aten.silu\naten.second")
    assert "aten.second" in host.build().text("reference/op-sets/mine")


@pytest.mark.parametrize(("seed", "jobs"), [(0, "1"), (1, "2")])
def test_random_edits_end_as_a_clean_build_does(project, small, tmp_path, seed, jobs):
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
    project.build("-j", jobs)
    for step in range(6 if THOROUGH else 2):
        project.use(snapshot := chance.choice(changes)())
        chance.choice(edits)()
        assert differences(project.build("-j", jobs), project.clean_build(tmp_path / str(step))) == [], step


def test_a_damaged_record_of_ours_costs_only_time(project, tmp_path):
    project.build()
    for path in (project.folder / "html/.atlas-outputs", project.folder / "html-doctrees/atlas-pages.zip"):
        assert path.exists()
        path.write_text('{"x":' + "[" * 100_000)
    clean = project.clean_build(tmp_path / "clean")
    assert differences(project.build(), clean) == []
    # Damage to one page shows only when that page is next written.
    archive = project.folder / "html-doctrees/atlas-pages.zip"
    archive.write_bytes(archive.read_bytes().replace(b"aten::silu(Tensor self)", b"aten::silu(Tensor sell)"))
    assert differences(project.build("-a"), clean) == []


def test_a_directive_runs_again_only_when_what_it_follows_from_has_changed(host, small):
    host.use(small)
    host.settings["atlas_snapshot"] = "snapshot.json"
    host.preamble += TELL_OF_RUNS
    host.page("page", ".. atlas:changes:: snapshot.json other.json")
    SNAPSHOT.write(host.source / "other.json", of_version(small, "7.1.0"))
    assert "7.1.0" in host.build().text("page")
    assert "a directive ran" in host.log
    host.build()
    assert "a directive ran" not in host.log
    SNAPSHOT.write(host.source / "other.json", of_version(small, "7.2.0"))
    assert "7.2.0" in host.build().text("page")
    host.use(of_version(small, "7.0.0"))
    assert "7.0.0" in host.build().text("page")


def test_with_another_build_of_torch_a_directive_runs_again(host):
    host.preamble += TELL_OF_RUNS
    host.page("page", ".. atlas:changes:: 2.6 2.7")
    host.build()
    host.build()
    assert "a directive ran" not in host.log
    host.preamble += "mock.patch('torch_atlas.store.installed.file_digest', return_value='another').start()"
    host.build()
    assert "a directive ran" in host.log
    assert "0 added, 0 changed" in host.log
