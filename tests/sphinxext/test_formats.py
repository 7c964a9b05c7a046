import re
import zipfile

import pytest

from support.edits import without_backend

pytestmark = pytest.mark.slow

PAGE = """Host
====

:atlas:op:`aten.silu` :atlas:backend:`x86`

.. atlas:operator:: aten.__and__

.. atlas:backend-matrix::

.. toctree::

   reference/index
"""


def labels_and_links(latex):
    patterns = r"\\label\{\\detokenize\{(.*?)\}\}", r"\\hyperref\[\\detokenize\{(.*?)\}\]"
    return (set(re.findall(pattern, latex)) for pattern in patterns)


@pytest.fixture
def project(project):
    project.write("index.rst", PAGE)
    return project


@pytest.mark.parametrize(
    ("builder", "file"),
    [
        ("html", "reference/matrix.html"),
        ("dirhtml", "reference/matrix/index.html"),
        ("singlehtml", "index.html"),
        ("epub", "reference/matrix.xhtml"),
    ],
)
def test_html_formats_have_the_tables_and_no_broken_anchor(project, builder, file):
    site = project.build("-b", builder)
    assert re.search(r"(?s)<table.*Linear.*(✓|quantized)", site.contents()[file].decode())
    # singlehtml links a general index that it does not write.
    assert [link for link in site.broken_links() if "genindex" not in link and "search.html" not in link] == []
    if builder == "epub":
        assert file in zipfile.ZipFile(next(site.folder.glob("*.epub"))).namelist()


@pytest.mark.parametrize(
    ("builder", "pattern"), [("text", "reference/backends/x86.txt"), ("man", "*.1"), ("latex", "*.tex")]
)
def test_other_formats_have_the_tables(project, builder, pattern):
    [file] = project.build("-b", builder).folder.glob(pattern)
    content = file.read_text()
    assert "torch.nn.Linear" in content
    assert "quint8" in content
    if builder == "latex":
        labels, links = labels_and_links(content)
        assert links
        assert links <= labels


def test_latex_links_lead_to_what_a_directive_shows(project):
    project.settings["atlas_pages"] = None
    project.write("index.rst", "Host\n====\n\n:atlas:op:`aten.silu`\n\n.. atlas:operator:: aten.silu\n")
    [file] = project.build("-b", "latex").folder.glob("*.tex")
    labels, links = labels_and_links(file.read_text())
    assert "index:aten.silu" in links
    assert links <= labels


def test_a_page_that_is_gone_leaves_no_text_file_behind(project, small):
    page = project.build("-b", "text").folder / "reference/backends/x86.txt"
    assert page.exists()
    project.use(without_backend(small, "x86"))
    project.run("-b", "text")
    assert not page.exists()
