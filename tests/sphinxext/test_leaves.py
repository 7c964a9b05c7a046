"""Sphinx does not read the pages of operators, Python names and patterns, and a project cannot tell."""

import json
import pickle
import zlib

import pytest

from support.commands import oldest_sphinx
from support.edits import with_tag
from support.sites import differences, rewritten

pytestmark = pytest.mark.slow

SILU = "reference/ops/aten.silu"
AS_DOCUMENTS = """
from torch_atlas.document.elements import Page
mock.patch.object(Page, "is_leaf", False).start()
"""


def inventory_lines(site):
    return zlib.decompress((site.folder / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode().splitlines()


@pytest.mark.parametrize(
    ("theme", "builder", "old"),
    [
        ("furo", "dirhtml", False),
        ("pydata_sphinx_theme", "html", False),
        ("alabaster", "html", True),
        ("sphinx_rtd_theme", "dirhtml", True),
    ],
)
def test_the_site_is_the_one_that_sphinx_makes_of_them_as_documents(project, tmp_path, theme, builder, old):
    env = oldest_sphinx() if old else None
    project.settings |= {"html_theme": theme, "html_baseurl": "https://example.org/"}
    project.page("rest", f":doc:`{SILU}` :any:`{SILU}` :any:`aten.silu` :atlas:op:`aten.var.dim`")
    project.write("myst.md", f"---\norphan: true\n---\n# Page\n[]({SILU}) [](aten.silu)")
    unread = project.build("-b", builder, "-n", env=env)
    assert list((project.source / "reference").glob("ops/*")) == []
    project.preamble += AS_DOCUMENTS
    read = project.clean_build(tmp_path / "read", "-b", builder, "-n", env=env)
    assert (tmp_path / f"read/source/{SILU}.atlas").exists()
    # Both hold a digest of the settings, into which pydata's theme writes the project's folder.
    assert set(differences(unread, read)) <= {".atlas-outputs", ".buildinfo"}


def test_the_saved_environment_does_not_hold_them(project):
    project.build()
    env = pickle.loads((project.folder / "html-doctrees/environment.pickle").read_bytes())
    known = {*env.all_docs, *env.titles, *env.tocs, *env.metadata, *env.domaindata["atlas"]["documents"]}
    assert "reference/operators" in known
    assert [name for name in known if name.startswith(("reference/ops/", "reference/patterns/"))] == []


def test_the_oldest_sphinx_writes_a_leaf_that_alone_has_changed(project, small):
    site = project.build(env=oldest_sphinx())
    project.use(with_tag(small, "aten.sigmoid", "novel"))
    assert "novel" in project.build(env=oldest_sphinx()).text("reference/ops/aten.sigmoid")
    index = json.loads(site.contents()["searchindex.js"].removeprefix(b"Search.setIndex(").removesuffix(b")"))
    assert {SILU, "reference/ops/aten.sigmoid"} <= set(index["docnames"])


def test_what_makes_sphinx_write_every_document_writes_them_too(project):
    project.settings["templates_path"] = ["templates"]
    project.write("templates/page.html", '{% extends "!page.html" %}')
    site = project.build()
    before = site.times()
    assert f"{SILU}.html" in rewritten(before, project.build("-a").times())
    project.write("templates/page.html", '{% extends "!page.html" %}{% block footer %}<p id="ours">{% endblock %}')
    assert project.build().page(SILU).xpath("//p[@id='ours']")
    before = site.times()
    (site.folder / f"{SILU}.html").unlink()
    assert {name for name in rewritten(before, project.build().times()) if "/" in name} == {f"{SILU}.html"}


def test_formats_may_share_the_sources_and_the_doctrees(project, tmp_path):
    def build(builder):
        return project.build("-b", builder, "-d", project.folder / "doctrees", out=builder)

    assert "aten::silu(Tensor self)" in build("text").contents()[f"{SILU}.txt"].decode()
    html = build("html")
    # The text build might still have been reading it.
    assert (project.source / f"{SILU}.atlas").exists()
    assert differences(html, project.clean_build(tmp_path / "clean")) == []
    (project.folder / f"text/{SILU}.txt").unlink()
    assert f"{SILU}.txt" in build("text").contents()


def test_exclude_patterns_leave_them_out(project):
    project.settings["exclude_patterns"] = ["reference/patterns", "reference/ops/aten.var.*"]
    site = project.build()
    leaves = [name for name in site.times() if name.startswith(("reference/ops/", "reference/patterns/"))]
    assert f"{SILU}.html" in leaves
    assert [name for name in leaves if "patterns" in name or "aten.var" in name] == []
    assert site.broken_links() == []


def test_another_project_links_to_them_and_to_the_glossary(project, tmp_path):
    project.page("own", ".. glossary::\n\n   Runtime\n      Our own meaning.")
    site = project.build()
    assert f"{SILU} std:doc -1 {SILU}.html aten.silu" in inventory_lines(site)
    other = type(project)(tmp_path / "other")
    other.settings["extensions"].append("sphinx.ext.intersphinx")
    other.settings["intersphinx_mapping"] = {"atlas": ("https://example.org/", str(site.folder / "objects.inv"))}
    other.page("page", ":term:`overload` :term:`Core ATen` :term:`Runtime`")
    assert other.build("-n").page("page").xpath("//*[@role='main']//p/a/@href") == [
        "https://example.org/reference/glossary.html#overload",
        "https://example.org/reference/glossary.html#core-aten",
        "https://example.org/own.html#term-Runtime",
    ]
    terms = {line.partition(" std:term ")[0] for line in inventory_lines(site) if " std:term " in line}
    assert terms == {each.text for each in site.page("reference/glossary").xpath("//section/h2")}
