"""A build that went wrong does not spoil the next."""

import os
import random
import shutil

import pytest

from support.commands import ROOT
from support.edits import of_version, without_operator
from support.sites import Project, differences

pytestmark = pytest.mark.slow

#: MISHAP_POINTS=1000 tries every point, which takes a quarter of an hour.
POINTS = int(os.environ.get("MISHAP_POINTS", "1"))
#: Points that have a guard of their own. Afterwards the user tries again, or goes back to the torch that they had.
NAMED_POINTS = {
    "kill": [
        (".torch-atlas-", "older"),
        ("roles.doctree", "older"),
        ("links.html", "older"),
        (".buildinfo", "newer"),
        ("/_atlas/ops/", "newer"),
    ],
    "full": [("environment.pickle", "older"), ("aten.silu.html", "newer"), ("/_atlas/ops/", "newer")],
    "brief": [("aten.silu.html", "newer"), ("alabaster.css", "newer")],
}


@pytest.fixture(scope="module")
def upgrade(small, tmp_path_factory):
    """A project that was built and then got a newer torch, its clean sites, and its next build's number of changes."""
    project = Project(tmp_path_factory.mktemp("upgrade"), small)
    project.preamble += f"\nimport sys; sys.path.append({str(ROOT / 'tests')!r})"
    project.settings["extensions"].append("support.sabotage")
    project.settings["suppress_warnings"] = ["atlas.ref"]
    project.page("roles", ":atlas:op:`aten.unfold`\n\n.. atlas:operator:: aten.silu")
    project.page("links", ":atlas:op:`aten.unfold`")
    newer = of_version(without_operator(small, "aten.unfold"), "3.0.0")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    project.build()
    clean = {"older": project.clean_build(elsewhere / "older")}
    project.use(newer)
    clean["newer"] = project.clean_build(elsewhere / "newer")
    shutil.copytree(project.folder, elsewhere / "before")
    project.build(process=True, env={"LOG": str(elsewhere / "log")})
    return project, elsewhere / "before", newer, clean, len((elsewhere / "log").read_text().splitlines())


@pytest.mark.parametrize("mishap", NAMED_POINTS)
def test_the_build_after_a_mishap_at_any_point_is_a_clean_one(upgrade, small, mishap):
    project, before, newer, clean, changes = upgrade
    numbers = random.Random(mishap).sample(range(1, changes + 1), min(POINTS, changes))
    trials = [(str(number), "older" if index % 2 else "newer") for index, number in enumerate(numbers)]
    for point, then in NAMED_POINTS[mishap] + trials:
        shutil.rmtree(project.folder)
        shutil.copytree(before, project.folder)
        # A forked writer reports a page that did not fit only as text.
        jobs = "2" if mishap == "brief" and point.endswith(".html") else "1"
        status = -9 if mishap == "kill" else None
        project.run("-j", jobs, process=True, env={"MISHAP": mishap, "AT": point}, status=status)
        project.use(small if then == "older" else newer)
        # A damaged doctree would show only when its page is next written.
        project.run(*["-a"] * point.endswith(".doctree"))
        assert differences(project.site, clean[then]) == [], (point, then)
        assert list(project.source.rglob("*.tmp")) == [], (point, then)


def test_a_setting_that_changed_before_a_killed_build_still_reaches_every_page(project):
    project.build()
    project.settings["html_title"] = "Another title"
    kill = "def setup(app): app.connect('env-get-outdated', lambda *_: os.kill(os.getpid(), 9), priority=1)"
    preamble, project.preamble = project.preamble, f"{project.preamble}\nimport os\n{kill}"
    project.run(process=True, status=-9)
    project.preamble = preamble
    assert "Another title" in project.build().page("reference/ops/aten.silu").findtext(".//title")


def test_a_disk_that_fills_while_pages_are_made_gets_one_message(project):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))"
    preamble, project.preamble = project.preamble, f"{project.preamble}\n{limit}"
    error = project.run(process=True, status=2, env={"PYTHONDONTWRITEBYTECODE": "1"}).stderr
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


@pytest.mark.parametrize("fault", ["read-only", "a file"])
def test_a_folder_for_downloads_that_cannot_be_written_gets_one_message(host, fault):
    host.page("table", ".. atlas:backend-config:: x86")
    (host.folder / "html").mkdir()
    if fault == "a file":
        (host.folder / "html/_atlas").touch()
    else:
        # No mode keeps root out, and the tests may run as root.
        refusing = "mock.patch('os.access', lambda path, *_: '_atlas' not in str(path)).start()"
        host.preamble += f"\nfrom unittest import mock\n{refusing}"
    [line] = host.run("-j", "2", status=2).stderr.strip().splitlines()
    assert "Cannot write to" in line
    assert "_atlas" in line
