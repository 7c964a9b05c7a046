import os

import pytest

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.op_sets.readers.files import read_op_set_file

MORE = "- aten.sin\n- aten.cos\n"


def read(folder, files, options=""):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return read_op_set_file(folder / f"{next(iter(files))}{options}")


@pytest.mark.parametrize(
    "files",
    [
        {"a.rst": ".. include:: b.rst", "b.rst": MORE},
        {"a.rst": ".. include:: in/b.rst", "in/b.rst": ".. include:: c.rst", "in/c.rst": MORE},
        {"in/a.rst": ".. include:: /b.rst", "b.rst": MORE},
        {"a.rst": ".. only:: html\n\n   .. include:: b.rst", "b.rst": MORE},
        {"a.rst": ".. include:: b\n   :start-after: A\n   :end-before: Z", "b": f"- aten.tan\nA\n{MORE}Z\n- aten.tan"},
        {"a.rst": ".. include:: b\n   :start-line: 1\n   :end-line: 3", "b": f"- aten.tan\n{MORE}- aten.tan"},
        {"a.rst": ".. literalinclude:: b.txt", "b.txt": "aten.sin\naten.cos"},
        {"a.rst": ".. csv-table:: Ops\n   :file: b.csv\n   :header-rows: 1", "b.csv": "op\naten.sin\naten.cos"},
        {"a.md": '--8<-- "b.md"', "b.md": MORE},
        {"a.md": "```{include} b.md\n```", "b.md": MORE},
        {"a.md": '{% include-markdown "b.md" %}', "b.md": MORE},
    ],
)
def test_included_rows_count(tmp_path, files):
    assert [(each.text, each.supported) for each in read(tmp_path, files)] == [("aten.sin", True), ("aten.cos", True)]


def test_included_rows_keep_their_heading_and_take_the_line_of_the_include(tmp_path):
    text = "- aten.abs\n\nUnsupported\n===========\n\n.. include:: b.rst\n\n- aten.tan\n"
    found = [(each.text[5:], each.line, each.supported) for each in read(tmp_path, {"a.rst": text, "b.rst": MORE})]
    assert found == [("abs", 1, True), ("sin", 6, False), ("cos", 6, False), ("tan", 8, False)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.rst": ".. include:: a.rst"}, "a.rst:3: a.rst includes b.rst includes a.rst, without end"),
        ({}, "a.rst:3: it includes b.rst, which is no file"),
        ({"b.rst": ".. csv-table::\n   :url: https://a.example/ops.csv"}, "a.example/ops.csv, which is no file"),
        ({"b.rst": ".. include:: c\n" * 40, "c": ".. include:: d\n" * 40, "d": ""}, "limit of 1,000 included files"),
        ({"b.rst": ".. include:: c\n   :start-after: A", "c": MORE}, "c does not have the text 'A'"),
        ({"b.rst": ".. literalinclude:: c\n   :lines: 1", "c": MORE}, "which part of c"),
        ({"b.rst": ".. include:: c\n   :start-line: 1\n   :end-line: -", "c": MORE}, "which part of c"),
    ],
)
def test_an_include_that_cannot_be_read_gets_its_cause(tmp_path, files, message):
    files = {"a.rst": "- aten.abs\n\n.. include:: b.rst\n"} | files
    with pytest.raises(AtlasError, match=message):
        read(tmp_path, files)
    assert [each.text for each in read(tmp_path, files, "#ignore:b-rst")] == ["aten.abs"]


def test_a_huge_file_and_a_pipe_are_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.OP_SET_FILE_BYTES + 1)
    os.mkfifo(tmp_path / "pipe")
    for name, message in ("huge", "huge is over the limit"), ("pipe", "pipe, which is no file"):
        with pytest.raises(AtlasError, match=message):
            read(tmp_path, {"a.rst": f".. include:: {name}"})
