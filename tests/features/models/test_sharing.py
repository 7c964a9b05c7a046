import html

import lxml.html
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support import troubled
from support.commands import atlas, refusal
from torch_atlas.document.elements import Code, Listing, Table, bullets, column, paragraph, row, text
from torch_atlas.document.markdown import markdown_page
from torch_atlas.features.models.records import ExaminedModel
from torch_atlas.features.models.sharing import public_name, without_paths

MODEL = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x.erf() if x.sum() > 0 else x  # <img src=//example.org/x> ![](x)
def make():
    return Model(), (torch.ones(2),)
"""


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["html", "MD"])
def test_the_page_stands_alone_and_names_no_folder(tmp_path, monkeypatch, suffix):
    (secret := tmp_path / "secret place").mkdir()
    (secret / "mine.py").write_text(MODEL)
    torch.export.save(torch.export.export(*troubled.scatter()), secret / "saved.pt2")
    (work := tmp_path / "work").mkdir()
    (work / "entry.py").write_text(f"import sys\nsys.path.append({str(secret)!r})\nfrom mine import make")
    atlas("model", "entry:make", secret / "saved.pt2", "-o", f"report.{suffix}", cwd=work, status=1)
    written = (work / f"report.{suffix}").read_text()
    page = lxml.html.fromstring(
        written if suffix == "html" else MarkdownIt("js-default", {"html": True}).render(written)
    )
    assert page.xpath("//script | //img | //link | //a | //*[@src]") == []
    assert [each for each in ("secret", str(tmp_path), "tests/support") if each in written] == []
    wanted = "mine.py:5: return x.erf()", "saved.pt2", "foreseen to fail", f"torch {torch.__version__}", "aten.sqrt"
    assert [each for each in wanted if each not in page.text_content()] == []
    atlas("model", secret / "saved.pt2", "-o", f"report.{suffix}", cwd=work)


def test_a_file_of_the_users_stays_and_a_strange_suffix_is_refused(tmp_path):
    (tmp_path / "README.md").write_text("Mine")
    assert "did not write it" in refusal("model", "a:b", "-o", "README.md", cwd=tmp_path)
    assert ".html or .md" in refusal("model", "a:b", "-o", "report.pdf", cwd=tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine"


@pytest.mark.parametrize(
    ("said", "shared"),
    [
        ("/home/me/my models/net.py:3: return x / y", "net.py:3: return x / y"),
        ("open('~/data/w.bin') at C:\\Users\\me\\net.py", "open('w.bin') at net.py"),
        ("../elsewhere/net.py:3: f(a)/b/c", "net.py:3: f(a)/b/c"),
        ("transformers/models/t5.py:1: x = a / b / c", "transformers/models/t5.py:1: x = a / b / c"),
        ("See https://example.org/a/b", "See https://example.org/a/b"),
    ],
)
def test_paths_go_and_code_stays(said, shared):
    assert without_paths(ExaminedModel(said)).error == shared


def test_a_file_or_a_folder_goes_by_its_last_name():
    given = "/home/me/ops.csv#supported:NPU", "hf:/home/me/saved", "hf:openai/whisper-tiny", "my.models:net"
    assert list(map(public_name, given)) == ["ops.csv#supported:NPU", "hf:saved", *given[2:]]


@given(st.text("ab1 .)-+=*_`[]<>|#&!~:/\\", min_size=1).map(str.strip).filter(bool))
def test_a_text_stays_text_in_markdown(words):
    table = Table((column("a"),), (row(words),))
    blocks = paragraph(words), bullets([text("x ", Code(words))]), table, Listing(words, "text")
    rendered = MarkdownIt("js-default", {"html": True}).render(markdown_page("T", blocks, ""))
    escaped = html.escape(words, quote=False)
    places = (
        f"<p>{escaped}</p>",
        f"<li>x <code>{escaped}</code></li>",
        f"<td>{escaped}</td>",
        f">{escaped}\n</code></pre>",
    )
    assert [each for each in places if each not in rendered] == []
