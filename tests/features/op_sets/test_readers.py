import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.project import Project
from torch_atlas.features.op_sets.feature import FEATURE
from torch_atlas.features.op_sets.readers.files import parse_op_set, read_op_set_file
from torch_atlas.features.op_sets.resolving import overloads_for
from torch_atlas.features.operators.index import Speller

BOTH = {"aten.add.Tensor", "aten.relu.default"}
SPELLER = Speller([*sorted(BOTH), "aten.add.Scalar", "aten.relu.out", "aten.mul.Tensor"])
FILES = [
    ("a.txt", "aten.add.Tensor\n\n# comment\naten::relu.default  # trailing\n"),
    ("a.txt", "torch.ops.aten.add.Tensor, relu.default"),
    ("a.txt", "- `ATEN.ADD.TENSOR`\n* relu.default\n"),
    ("a.txt", "aten::add.Tensor(Tensor self, Tensor other) -> Tensor\naten::relu(Tensor self) -> Tensor\n"),
    ("a.csv", "op,notes\nadd.Tensor,fast\n,\nrelu.default,\n"),
    ("a.CSV", "Our kernels\n\nId;Operator;Supported\n1;add.Tensor;yes\n2;relu.default;Yes\n3;mul.Tensor;no\n"),
    ("a.csv", "sep=;\n7;aten.add.Tensor\n8;aten.relu.default\n"),
    ("a.csv", 'Name\n"aten::add.Tensor(Tensor self, Tensor other) -> Tensor"\nrelu.default\n'),
    ("a.csv", '#,op,notes,supported\n1,add.Tensor,"two\nlines",yes\n2,relu.default,,x\n3,mul.Tensor,see #12,no\n'),
    ("a.tsv", "dtype\tOverloads\nf32\tadd.Tensor\nf16\trelu.default\n"),
    ("a.json", '["add.Tensor", "relu.default"]'),
    ("a.json", '{"name": "npu", "ops": [{"op": "add.Tensor"}, {"op": "relu.default"}]}'),
    ("a.json", '{\n\t"add.Tensor": {"dtypes": []},\n\t"relu.default": true,\n\t"mul.Tensor": false\n}'),
    ("a.yaml", "- op: add.Tensor\n  kernels: []\n- op: relu\n  kernels: []\n"),
    ("a.yml", "- func: add.Tensor(Tensor self, Tensor other) -> Tensor\n- func: relu(Tensor self) -> Tensor\n"),
    ("a.yaml", "backend: XLA\nsupported:\n  - add.Tensor\nautograd:\n  - relu\n"),
    ("a.json", '[{"name": "add.Tensor", "inputs": [{"name": "x"}]}, {"name": "relu.default"}]'),
    ("a.csv", "op\nadd.Tensor\n# Not supported\n#mul\nrelu.default\n"),
    ("a.txt", "op\nadd.Tensor\nrelu.default\n"),
    (
        "a.txt",
        "# Not supported\n# aten.mul.Tensor\nadd.Tensor\n# int64 is not supported\nrelu.default  # TODO: speed\n",
    ),
    ("a.txt", "# Whatever is not listed is unsupported\nadd.Tensor\nrelu.default\n"),
    ("a.csv", "Kernel,Owner\naten.add.Tensor,ann\naten.relu.default,bo\n"),
    ("a.csv", "op,overload\nadd,Tensor\nrelu,\n"),
    ("a.csv", "Namespace,Operator\naten,add.Tensor\naten,relu.default\n"),
    ("a.csv", "ONNX op,ATen op\nAdd,add.Tensor\nRelu,relu.default\n"),
    ("a.csv", 'op,in place,notes\nadd.Tensor,yes,"a" \nrelu.default,no,not supported for int64\n'),
    ("a.json", '{"add.Tensor": 0, "relu.default": 2}'),
    ("a.json", '{"add.Tensor": null, "relu.default": null}'),
    ("a.json", '{"authors": ["Ann"], "version": 2, "ops": ["add.Tensor", "relu.default"]}'),
    ("a.json", '{"kernels": [{"name": "add.Tensor", "note": "a \\ud83d\\ude80"}, {"name": "relu.default"}]}'),
    ("a.yaml", "official:\n- func: add.Tensor(Tensor a) -> Tensor\ncustom:\n- func: relu(Tensor a) -> Tensor\n"),
    ("a.md", "# Ops\n\nWe run these.\n\n- [Install](a.md)\n\n```\naten.add.Tensor\n```\n\nrelu.default\n"),
    ("a.md", "| Mark | Meaning |\n|-|-|\n| ✗ | no |\n\n| Op |\n|-|\n| [`aten.add.Tensor`](a), **relu.default** |\n"),
    ("a.json", '{"add.Tensor"\n:\t"\\/ is a \x85 sign of \\ud83d", "relu.default":1.5}'),
    ("a.csv", "op,Added,Source,Cost\nadd.Tensor,1.2,https://a.example/b,3\nrelu.default,v2.0.1,see a.md,2.5\n"),
    ("a.csv", "op,How\nadd.Tensor,One pass over the vector unit.\nrelu.default,\n"),
    ("a.csv", "op,supported\nadd.Tensor,Yes (since 2.1)\nrelu.default,✅ Supported\n"),
    ("a.md", "# Acme X1\n\n## Pointwise ops\n- add.Tensor\n## Acme X1 activations (v2)\n- relu.default\n"),
    ("a.md", "# Ops\nTo list them, run this:\n\n    acme ops\n\n- add.Tensor\n## Other\n- relu.default\n"),
    ("a.md", '=== "X1"\n\n    | Op |\n    |-|\n    | add.Tensor |\n    | relu.default |\n'),
    ("a.md", "- add.Tensor\n\n!!! note\n\n    - relu.default\n"),
    (
        "a.rst",
        "Write this::\n\n   .. include:: none.rst\n\n.. include:: <isonum.txt>\n\n- add.Tensor\n- relu.default\n",
    ),
    ("a.md", "- aten.add.Tensor\n- relu.default\n## aten.add.Tensor\nIt adds, as you would expect.\n"),
    ("a.yaml", "supported: [add.Tensor, relu.default]\nsymint: [relu.default, mul.Tensor]\n"),
    ("a.rst", "+--------------+\n| add.Tensor   |\n+--------------+\n| relu.default |\n+--------------+\n"),
    ("a.rst", ".. toctree::\n\n   mul\n\n.. only:: html\n\n   - :func:`aten.add.Tensor`\n   - ``relu.default``\n"),
]

ALIAS_BOMB = ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))).encode()
MERGE_BOMB = (
    "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(9))
).encode()
ALIAS_CHAIN = ("- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(2000))).encode()


def named(data, origin):
    entries = [entry for entry in parse_op_set(data, origin) if entry.supported]
    return {name for entry in entries for name in overloads_for(entry, SPELLER) or [entry.text]}


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
@pytest.mark.parametrize(("name", "text"), FILES)
def test_every_shape_gives_the_same_overloads(name, text, encoding, line_end):
    assert named(text.replace("\n", line_end).encode(encoding), name) == BOTH


def test_a_bare_name_counts_for_all_overloads_and_a_stranger_is_kept():
    assert named(b"add\nMy list\n", "a.txt") == {"aten.add.Tensor", "aten.add.Scalar", "My list"}
    assert [entry.line for entry in parse_op_set(b"add\n\nrelu\n", "a.txt")] == [1, 3]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'[\n"add",\n oops]', "a.json:3: it is not valid JSON"),
        ("a.yaml", b"- op: add\n- op: [\n- x: : :", "a.yaml:3: it cannot be read"),
        ("a.txt", b"# nothing\n", "lists no operator"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\x00", "not a text file"),
        ("a.json", b"[" * 100_000, "nested past the limit"),
        ("a.yaml", b"[" * 100 + b"]" * 100, "nested past the limit"),
        ("a.txt", b"add\n" * (limits.REGISTRY_ENTRIES + 1), "over the limit"),
        ("a.csv", b'op,notes\nadd,\nmul,"5 wide\nrelu,\n', "a.csv:3: a quote .* never closed"),
        ("a.csv", b'op,notes\nmul,"5 wide\nrelu,"fast"\n', "a.csv:2: a quote .* never closed"),
        ("a.yaml", ALIAS_BOMB + b"? *a9\n: 1\n", "over the limit .* aliases written out"),
        ("a.yaml", MERGE_BOMB, "over the limit .* aliases written out"),
        ("a.yaml", ALIAS_CHAIN, "nested past the limit"),
        ("a.txt", b"a\n" * 10**6, "over the limit"),
        ("a.txt", b"a," * 10**6, "over the limit"),
        ("a.csv", b"a," * 10**6, "over the limit"),
        ("a.md", b"- a\n" * 10**6, "over the limit"),
        ("a.json", b"[" + b"1," * 10**6 + b"1]", "over the limit"),
        ("a.yaml", b"[" + b"a," * 10**6 + b"a]", "over the limit"),
        ("a.rst", b".. csv-table::\n   :file: ops.csv\n", "a.rst:1: it includes ops.csv, which is no file"),
        ("a.rst", b".. include:: ops.rst\n", "it includes ops.rst, which is no file .* #ignore:ops-rst"),
        ("a.rst", b"- aten.add\n\n+-----+\n| aten.mul |\n+-----+\n", "Malformed table"),
        ("a.md", b"<table><tr><td>aten.add</td></tr></table>", "in HTML"),
        ("a.yaml", b"include_all_operators: true\noperators: {}\n", "selects every operator"),
        ("a.csv#supported:GPU", b"op,status\nadd,yes\n", "#supported:GPU names no column"),
        ("a.yaml", b"ops:\n\t- add\n", "a.yaml:2: .* Indent with spaces"),
    ],
    ids=itertools.count(),
)
def test_a_malformed_file_gets_its_line_and_cause(name, content, message):
    with pytest.raises(AtlasError, match=message):
        parse_op_set(content, name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(limits.OP_SET_FILE_BYTES + 1)
    with pytest.raises(AtlasError, match="over the limit"):
        read_op_set_file(tmp_path / "a.txt")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_note_keeps_its_letters(encoding):
    (entry,) = parse_op_set("op;Notiz\naten.add.Tensor\xa0;größer – 2×\n".encode(encoding), "a.csv")
    assert (entry.text, entry.fields) == ("aten.add.Tensor", {"Notiz": "größer – 2×"})


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.json", '[\n{"note": "a \\" ] mul",\n "op": "add"},\n\n{"inputs": [1, null], "op": "mul"}]', [3, 5]),
        ("a.csv", 'op,note\nadd,"a\nb"\nmul,\n', [2, 4]),
        ("a.md", "# Ops\n\n| Op |\n|-|\n| add |\n\n- mul\n", [5, 7]),
        ("a.rst", "Ops\n===\n\n.. list-table::\n\n   * - Op\n   * - add\n\n- mul\n", [7, 9]),
    ],
)
def test_an_entry_knows_its_line(name, text, lines):
    assert [entry.line for entry in parse_op_set(text.encode(), name)] == lines


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", "- aten::__and__\n- add_\n"), ("a.rst", "- aten::__and__\n- add_\n")]
)
def test_underscores_are_no_markup(name, text):
    assert [entry.text for entry in parse_op_set(text.encode(), name)] == ["aten::__and__", "add_"]


def test_options_follow_the_path(tmp_path):
    (tmp_path / "a#1.csv").write_text("op,Our NPU\nadd,yes\nmul,no\n")
    target = f"{tmp_path}/a#1.csv#supported:our-npu"
    assert [entry.supported for entry in read_op_set_file(Path(target))] == [True, False]
    project = Project().with_settings(op_sets={"a": target, "b": "mine:OPS#supported:npu"})
    assert FEATURE.settings[0].files(project) == [f"{tmp_path}/a#1.csv"]


def test_a_yaml_alias_of_itself_ends():
    assert named(b"&a [add.Tensor, *a]", "a.yaml") == {"aten.add.Tensor"}


@given(
    st.binary(max_size=40) | st.text('op: -[]{}",;\n&*a#|+=.`<~', max_size=40).map(str.encode),
    st.sampled_from(["txt", "csv", "json", "yaml", "md", "rst"]),
)
def test_any_bytes_give_entries_or_a_message(data, suffix):
    try:
        assert parse_op_set(data, f"a.{suffix}")
    except AtlasError as error:
        assert str(error).startswith(f"a.{suffix}:")


@settings(max_examples=25)
@given(st.lists(st.text("abefilnostuy_", min_size=1, max_size=8).map("aten.{}".format), min_size=1))
def test_nothing_is_dropped(names):
    for origin, text in (
        ("a.txt", "\n".join(names)),
        ("a.csv", "op\n" + "\n".join(names)),
        ("a.json", json.dumps(names)),
        ("a.yaml", "- " + "\n- ".join(names)),
        ("a.md", "| Op |\n|-|\n" + "".join(f"| {name} |\n" for name in names)),
        ("a.rst", "- " + "\n- ".join(names)),
    ):
        assert [entry.text for entry in parse_op_set(text.encode(), origin)] == names
