"""Each command in the manual is run. A failure shows what it prints now, and how to put that into the page."""

import json
import re

import pytest

from support import manual
from support.sites import Site

TUTORIALS = ("quick-start", manual.TUTORIAL)


def test_every_command_has_its_output():
    for page in manual.PAGES:
        scripts = [each.content for each in manual.blocks(page) if each.info in ("shell", "sh", "bash")]
        assert not re.search(r"^(torch-atlas|sphinx-build) ", "".join(scripts), re.MULTILINE), f"{page}: use console"
        for shown in manual.commands(page):
            assert " > " in shown.command or shown.output.strip(".\n"), shown.command


@pytest.mark.parametrize(
    ("output", "fits"),
    [("a\nb\nc\n", True), ("...\nb\n...\n", True), ("a\n...\nb\nc\n", True), ("a\nb\n", False), ("...\nb\na\n", False)],
)
def test_only_dots_leave_lines_out(output, fits):
    assert manual.Shown("", output).fits("a\nb\nc\n") == fits


@pytest.mark.slow
@pytest.mark.pinned
@pytest.mark.parametrize("page", [each for each in manual.PAGES if manual.commands(each) and each not in TUTORIALS])
def test_commands_print_what_the_page_shows(full_facts, tmp_path, page):
    manual.follow(page, tmp_path)


@pytest.mark.slow
@pytest.mark.pinned
def test_the_quick_start_ends_with_a_page(full_facts, tmp_path):
    manual.follow("quick-start", tmp_path)
    site = Site(tmp_path / "html")
    assert "aten::silu(Tensor self) -> Tensor" in site.text("index")
    assert "My docs" in site.page("index").findtext(".//title")


@pytest.mark.slow
def test_the_tutorial_runs_as_written(full_facts, tmp_path):
    manual.follow(manual.TUTORIAL, tmp_path)
    page = Site(tmp_path / "html").page("index")
    assert "Tiny backend" in page.findtext(".//title")
    rows = page.xpath("(//table)[position() <= 2]/tbody/tr")
    status = {row[0].text_content(): row[1].text_content()[2:] for row in rows}
    names = "aten.silu.default", "aten.tanh.default", "aten.relu.default", "tiny.square.default"
    assert [status.get(name) for name in names] == ["reachable", "reachable", None, "native"]
    assert "Squares each element" in next(row for row in rows if row[0].text_content() == names[3]).text_content()

    # As the file would be if the backend had once had this kernel.
    earlier = json.loads((tmp_path / "coverage.json").read_text())
    (tmp_path / "coverage.json").write_text(json.dumps(earlier | {"native": [*earlier["native"], "aten.relu.default"]}))
    [check] = [each.command for each in manual.commands(manual.TUTORIAL) if "--check" in each.command]
    lost = manual.shell(check, tmp_path)
    assert lost.returncode == 1
    assert lost.stdout == "aten.relu.default was native and is now missing\n"
