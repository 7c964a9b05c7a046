import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.op_sets.op_set_files import parse_op_set, read_op_set_file
from torch_atlas.features.op_sets.resolving import overloads_for
from torch_atlas.features.operators.speller import Speller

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
]


def named(data, origin):
    return {name for entry in parse_op_set(data, origin) for name in overloads_for(entry, SPELLER) or [entry.text]}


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
    ],
    ids=range(7),
)
def test_a_malformed_file_gets_its_line_and_cause(name, content, message):
    with pytest.raises(AtlasError, match=message):
        parse_op_set(content, name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(limits.OP_SET_FILE_BYTES + 1)
    with pytest.raises(AtlasError, match="over the limit"):
        read_op_set_file(tmp_path / "a.txt")


def test_unclear_support_is_listed_and_not_guessed():
    assert named(b"op,supported\nadd,planned\n", "a.csv") == {"'planned' is neither yes nor no, for add"}


def test_a_yaml_alias_of_itself_ends():
    assert named(b"&a [add.Tensor, *a]", "a.yaml") == {"aten.add.Tensor"}


@given(
    st.binary(max_size=40) | st.text('op: -[]{}",;\n&*a#|', max_size=40).map(str.encode),
    st.sampled_from(["txt", "csv", "json", "yaml"]),
)
def test_any_bytes_give_entries_or_a_message(data, suffix):
    try:
        assert parse_op_set(data, f"a.{suffix}")
    except AtlasError as error:
        assert str(error).startswith(f"a.{suffix}:")


@given(st.lists(st.from_regex(r"aten\.[a-z_]{1,8}", fullmatch=True), min_size=1))
def test_nothing_is_dropped(names):
    for origin, text in (
        ("a.txt", "\n".join(names)),
        ("a.csv", "op\n" + "\n".join(names)),
        ("a.json", json.dumps(names)),
    ):
        assert [entry.text for entry in parse_op_set(text.encode(), origin)] == names
