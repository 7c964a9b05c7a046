"""In each file the backend has aten.add.Tensor, and the file does not say that it has aten.mul.Tensor."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.made_up import catalog_of
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.op_sets.readers.files import parse_op_set
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.op_sets.resolving import resolve_op_set
from torch_atlas.features.op_sets.rows.words import dtypes_in

ADD, MUL = "aten.add.Tensor", "aten.mul.Tensor"
CATALOG = catalog_of({"add.Tensor": [], "mul.Tensor": []})
GRID = """\
+-----+-----------+
| Op  | Supported |
+=====+===========+
| add | yes       |
+-----+-----------+
| foo | no        |
+-----+           |
| mul |           |
+-----+-----------+
"""
DENIED = [
    ("yaml", "ADD: yes\nMUL: no"),
    ("yaml", "add: on\nmul: off"),
    ("yaml", "ADD: npu_add\nMUL: unsupported"),
    ("yaml", "- ADD: true\n- MUL: false"),
    ("yaml", "defaults: &d {supported: false}\nops:\n- {<<: *d, op: MUL}\n- {<<: *d, op: ADD, supported: true}"),
    ("yaml", "- &a {op: ADD, supported: true}\n- &b {op: MUL, supported: false}\n- {<<: [*b, *a]}"),
    ("yaml", "supported: [ADD]\nnot_supported: [MUL]"),
    ("yaml", "supported: [ADD]\nunsupported: MUL"),
    ("yaml", "npu: [add]\ntodo: [mul]"),
    ("yaml", "backend: X\nsupported: [add.Tensor]\nunsupported: [mul.Tensor]"),
    ("yaml", "npu:\n  ops:\n    add: {status: done}\n    mul: {status: planned}"),
    ("yaml", "- {name: math, ops: [ADD]}\n- {status: unsupported, ops: [MUL]}"),
    ("yaml", "- {op: add.Tensor, kernels: []}\n- {op: mul.Tensor, kernels: [], supported: false}"),
    ("yaml", "ADD: {dtypes: {fp32: true}}\nMUL: {dtypes: {fp32: false}}"),
    ("yaml", "ADD: {support: {status: yes}}\nMUL: {support: {status: no}}"),
    ("yaml", "op: ADD\n---\nop: MUL\nenabled: false"),
    ("json", '{"ADD": {"supported": true}, "MUL": {"supported": false}}'),
    ("json", '{"ADD": 1, "MUL": 0}'),
    ("json", '{"add": {"isSupported": true}, "mul": {"isSupported": false}}'),
    ("json", '[{"op": "ADD"}, {"op": "MUL", "disabled": true}]'),
    ("json", '[["ADD", true], ["MUL", false]]'),
    ("csv", "op,Supported?\nADD,yes\nMUL,no"),
    ("csv", "op,status\nADD,supported\nMUL,unsupported"),
    ("csv", "op,Support status\nADD,Yes (fp32 only)\nMUL,Not implemented yet"),
    ("csv", "op,Unsupported\nADD,no\nMUL,yes"),
    ("csv", "op,Not supported\nADD,\nMUL,x"),
    ("csv", "op,notes\nADD,fast\nMUL,not supported: see 12"),
    ("csv", "op,dtypes\nADD,fp32\nMUL,none"),
    ("csv", "op,fp32,int8\nADD,✓,✗\nMUL,✗,"),
    ("csv", "op,notes\nADD,\nNot supported,\nMUL,"),
    ("csv", "op,notes\nADD,\n\nUnsupported\nop,notes\nMUL,"),
    ("csv", "Supported,Not supported\nADD,MUL"),
    ("csv", "Supported\nADD\nNot supported\nMUL"),
    ("txt", "op,Supported?\nADD,yes\nMUL,no"),
    ("txt", "Supported\nADD\nNot supported\nMUL"),
    ("txt", "[supported]\nadd\n[unsupported]\nmul"),
    ("txt", "Unsupported:\nmul\nSupported:\nadd"),
    ("txt", "add\nunsupported\nmul"),
    ("txt", "Supported: add\nNot yet implemented: mul"),
    ("txt", "ADD\n\n# Not supported yet\nMUL"),
    ("txt", "ADD\nMUL  # unsupported"),
    ("txt", "ADD\nMUL (not supported)"),
    ("txt", "ADD\nMUL(Tensor a, Tensor b) -> Tensor - not supported"),
    ("txt", "ADD yes\nMUL no"),
    ("txt", "ADD,1\nMUL,0"),
    ("txt", "add: yes\nmul: no"),
    ("txt", "✅ ADD\n❌ MUL"),
    ("md", "| Op | Status |\n|-|-|\n| ADD | ✔️ |\n| MUL | :x: |"),
    ("md", "| Op | Notes |\n|-|-|\n| ADD | |\n| ~~`MUL`~~ | |"),
    ("md", "- ADD\n- <del>MUL</del>"),
    ("md", "- [x] ADD\n- [ ] MUL"),
    ("md", "## Not supported\n### Math\nUse a supported one.\n\n| Op |\n|-|\n| MUL |\n## Math\n- ADD"),
    ("md", "- ADD\n\nWe do not support the following operators:\n\n- MUL"),
    ("md", "**Unsupported**\n\n- MUL\n\n**Supported**\n\n- ADD"),
    ("md", "- Supported\n  - ADD\n- Unsupported\n  - MUL"),
    ("md", "- ADD\n- MUL\n  - not supported"),
    ("md", "- ADD\n\n<details><summary>Missing operators</summary>\n\n- MUL\n\n</details>"),
    ("md", "- ADD\n\nMUL is not supported."),
    ("md", "- ADD\n\n| Unsupported operators | Why |\n|-|-|\n| MUL | slow |"),
    ("md", "# Supported and unsupported operators\n- ADD\n## Unsupported\n- MUL"),
    ("rst", GRID.replace("foo", "mul")),
    (
        "rst",
        "=== =========\nOp  Supported\n=== =========\nadd |y|\nmul |c|\n=== =========\n\n"
        ".. |c| unicode:: U+2717\n.. |y| replace:: yes",
    ),
    (
        "rst",
        ".. list-table::\n   :header-rows: 1\n\n   * - Op\n     - Status\n   * - add\n     - ✓\n   * - mul\n     - ✗",
    ),
    ("rst", '- ADD\n\n.. csv-table:: Not supported\n   :header: "Op", "Why"\n\n   "MUL", "slow"'),
    ("rst", "Supported\n=========\n\n- ADD\n\nUnsupported\n===========\n\n.. code-block:: text\n\n   MUL"),
    ("rst", "- ADD\n\n.. rubric:: Not supported\n\n- MUL"),
    ("rst", "- ADD\n- :del:`MUL`"),
    ("rst", "ADD\n   Supported.\n\nMUL\n   Not supported."),
    ("rst", ":ADD: yes\n:MUL: no"),
    ("rst", ".. warning:: Not supported:\n\n   - MUL\n\n- ADD"),
    ("md", "- ADD\n- MUL\n\n  Not supported yet."),
    ("md", "| Op | Notes |\n|-|-|\n| add, ~~mul~~ | |"),
    ("md", "op|supported\nadd|yes\nmul|no"),
    ("md", "- **Math**: ADD\n- **Unsupported**: MUL"),
    ("yaml", "- ADD\n- MUL  # not supported"),
    ("yaml", "aten: {add: true, mul: false}"),
    ("yaml", "add: {Tensor: true}\nmul: {overloads: {Tensor: false}}"),
    ("yaml", "- {op: add, since: 1}\n- {op: mul, except: [Tensor]}"),
    ("yaml", "ADD: [{supported: yes}]\nMUL: [{dtype: f32, supported: no}, {dtype: f16, supported: no}]"),
    ("csv", "op,supported\nADD,T\nMUL,F"),
    ("csv", "op,Since\nADD,1.0\nMUL,planned"),
    ("csv", "op,notes\nADD,\nMUL,This op is not supported"),
    ("txt", "ADD\nMUL (does not work yet)"),
    ("yaml", "- ADD\n# Not supported yet:\n- MUL"),
    ("md", '=== "Supported"\n    - ADD\n\n=== "Unsupported"\n\n    | Op |\n    |-|\n    | MUL |'),
    ("md", '??? failure "Not supported"\n    - MUL\n\n- ADD'),
    ("md", "- ADD\n\nNot supported:\n\n- MUL\n\nHere are some more:\n\n- MUL"),
]
#: In each, something about mul may be a status. The message names it, and its options settle it either way.
UNREAD = [
    *(("md", f"## Supported\n- ADD\n## {each}\n- MUL", each) for each in ("Out of scope", "Parked", "Other", "X2")),
    *(("csv", f'op,supported\nADD,yes\nMUL,"{each}"', each) for each in ("Yes (CPU fallback)", "✅ (emulated)", "GA")),
    *(("txt", f"ADD\n{each}\nMUL", each.strip("# ")) for each in ("Out of scope", "Parked", "[on hold]", "# On hold")),
    *(
        ("txt", f"ADD\nMUL {each}", each.strip("()"))
        for each in ("(emulated)", "†", "🐢", "*", "(runs on the CPU now)")
    ),
    ("md", "# Ops\n## Out of scope\n- MUL\n## Math\n- ADD", "Out of scope"),
    ("md", "# Pooling and parked ops\n## Pooling\n- ADD\n## Parked\n- MUL", "Parked"),
    ("md", "- ADD\n## Parked\n### Supported\n- MUL", "Parked"),
    ("md", "- ADD\n## Supported on the simulator\n- MUL", "Supported on the simulator"),
    ("md", "- ADD\n\n**Parked**\n\nThe operators:\n\n- MUL", "Parked"),
    ("md", "- ADD\n\nWe leave these to the framework:\n\n- MUL", "We leave these to the framework"),
    ("md", "- Math\n  - ADD\n- On hold\n  - MUL", "On hold"),
    ("md", "- ADD\n- MUL\n  - Emulated", "Emulated"),
    ("md", "- ADD\n\n| Parked ops |\n|-|\n| MUL |", "Parked ops"),
    ("md", "| Supported | Parked |\n|-|-|\n| ADD | MUL |", "Parked"),
    ("md", "- ADD\n\n<details><summary>Parked</summary>\n\n- MUL\n\n</details>", "Parked"),
    ("md", '- ADD\n\n!!! warning "Parked"\n    - MUL', "Parked"),
    ("rst", "Math\n====\n\n- ADD\n\nParked\n======\n\n- MUL", "Parked"),
    ("rst", "- ADD\n\n.. only:: x2\n\n   - MUL", "x2"),
    ("rst", "- ADD\n\n.. rubric:: Parked\n\n- MUL", "Parked"),
    ("csv", "op,notes\nADD,\nOut of scope,\nMUL,", "Out of scope"),
    ("csv", "op,category\nADD,math\nMUL,parked", "parked"),
    ("csv", "op,since\nADD,1.0\nMUL,next", "next"),
    ("csv", "op,notes\nADD,\nMUL,WIP", "WIP"),
    ("csv", "op,supported\nADD,yes\nMUL,yes*", "yes*"),
    ("csv", "op,overloads\nadd,Tensor\nmul,most of them", "most of them"),
    ("csv", "op,fp32,fp16\nADD,✓,✓\nMUL,✗,slow", "slow"),
    ("csv", 'op,dtypes\nADD,fp16\nMUL,"fp16, tf32"', "fp16, tf32"),
    ("csv", "op,dtypes\nADD,all\nMUL,floating point", "floating point"),
    ("csv", "op,dtypes\nADD,fp16\nMUL,N/A", "N/A"),
    ("yaml", "ADD: npu_add\nMUL: emulated", "emulated"),
    ("yaml", "- ADD\n# Out of scope\n- MUL", "Out of scope"),
    ("yaml", "- ADD\n- !later MUL", "!later"),
    ("yaml", "- {op: ADD, supported: true}\n- {op: MUL}", "a blank"),
    ("yaml", "ops: [ADD]\nother: [MUL]", "other"),
    ("txt", "ADD\nMUL,cpu", "cpu"),
    ("csv", "op,Implementation\nADD,native\nMUL,emulated", "emulated"),
    ("csv", "op,notes\nADD,\nMUL,Will be added in 3.0", "Will be added"),
    ("csv", "op,supported\nADD,yes\nMUL,yes (1)", "yes (1)"),
    ("md", "- ADD\n- MUL ![](a/amber.svg)", "amber"),
    ("md", "- ADD\n## Pooling 🚧\n- MUL", "Pooling 🚧"),
    ("md", "| Op | Supported |\n|-|-|\n| ADD | yes |\n| MUL | yes | emulated |", "emulated"),
    ("yaml", "- {name: math, ops: [ADD]}\n- {name: parked, ops: [MUL]}", "parked"),
    ("yaml", "- {ops: [ADD]}\n- {status: parked, ops: [MUL]}", "parked"),
    ("yaml", "supported: [ADD]\nparked_ops: [MUL]", "parked_ops"),
    ("yaml", "- ADD\n- MUL  # CPU fallback", "CPU fallback"),
    ("yaml", "official:\n- func: add.Tensor\nparked:\n- func: mul.Tensor", "parked"),
]
REPORTED = [
    ("csv", "op,supported\nADD,yes\nMUL,yes - not yet"),
    ("csv", "op,supported\nADD,yes\nMUL,yes\nMUL,partial"),
    ("md", "- ADD\n## MUL"),
    ("md", "- ADD\n\nWe also support MUL on all our chips."),
    ("md", "- ADD\n- MUL\n\nSadly we do not support MUL any more."),
    ("md", "- ADD\n\n```python\nMORE = {MUL: kernel}\n```"),
    ("csv", "op,notes\nADD,\nmul,all overloads except mul.Tensor"),
    ("txt", "ADD\nOperators that we cannot run yet:\nMUL"),
    ("txt", "ADD\n# These are not supported because of a bug:\nMUL"),
    ("md", "- ADD\n### Ops without a kernel\n- MUL"),
    ("csv", "op,Supported since\nADD,1.0\nMUL,-"),
    ("csv", "op,notes\nADD,\nMUL,falls back to the CPU"),
    ("json", '[{"op": "ADD", "kernel": "k"}, {"op": "MUL", "kernel": null}]'),
    ("yaml", "ADD: yes\nMUL: null"),
    ("yaml", "ADD: yes\nMUL:"),
    ("yaml", "ADD: {supported: yes}\nMUL:"),
    ("yaml", "ADD: [fp32]\nMUL: []"),
    ("yaml", "ADD: npu_add\nMUL: partial"),
    ("yaml", "ADD: yes\nMUL: yes\nMUL: no"),
    ("yaml", "supported: [ADD, MUL]\nunsupported: [MUL]"),
    ("yaml", "supported: [ADD]\nlater: [mul]"),
    ("yaml", "backend: X\nsupported: [add.Tensor]\nsymint: [add.Tensor, mul.Tensor]"),
    ("json", '{"ADD": "npu_add", "MUL": null}'),
    ("json", '[{"op": "ADD"}, {"op": "MUL", "supported": null}]'),
    ("json", '[{"op": "ADD"}, {"op": "MUL", "supported": false, "supported": true}]'),
    ("csv", "op,supported\nADD,yes\nMUL,partial"),
    ("csv", "op,supported\nADD,yes\nMUL"),
    ("csv", "op,supported\nADD,✓\nMUL,x"),
    ("csv", "op,supported,status\nADD,yes,v2\nMUL,yes,removed"),
    ("csv", "op,notes\nADD,\nMUL,not supported on the NPU"),
    ("txt", "ADD\nMUL (except for scalars)"),
    ("md", "| Op | Completed |\n|-|-|\n| ADD | ✅ |\n| MUL | 🚧 |"),
    ("md", "- ADD\n\n## Falls back to the CPU\n- MUL"),
    ("md", "- ADD\n\n## Not supported\n| Op | Supported |\n|-|-|\n| MUL | yes |"),
]
#: The file, what the message must name, and the option that settles it.
AMBIGUOUS = [
    ("csv", "op,NPU\nADD,O\nMUL,X", "'NPU'", "#supported:npu#supported:o#unsupported:x"),
    ("csv", "op,NPU,GPU\nADD,yes,no", "'NPU', 'GPU'", "#supported:npu"),
    ("csv", "op,NPU\nADD,yes\nMUL,no", "'NPU'", "#supported:npu"),
    ("csv", "op,Our chip\nADD,✓\nMUL,", "'Our chip'", "#supported:our-chip#unsupported:blank"),
    ("csv", "op,CPU,NPU\nADD,0,1\nMUL,1,0", "'CPU', 'NPU'", "#supported:NPU"),
    ("csv", "op,CPU fallback\nADD,no\nMUL,yes", "'CPU fallback'", "#unsupported:cpu-fallback"),
    ("csv", "op,Läuft\nADD,ja\nMUL,nein", "'Läuft'", "#supported:läuft"),
    ("csv", "ADD,yes\nMUL,no", "'column 2'", "#supported:column-2"),
    ("csv", "From,To\nADD,MUL\nADD,MUL", "'From', 'To'", "#name:from"),
    (
        "json",
        '{"ADD": {"npu": {"supported": true}}, "MUL": {"npu": {"supported": false}}}',
        "npu",
        "#supported:npu.supported",
    ),
    ("json", '{"math": {"add": true, "mul": false}}', "'add'|'mul'", "#supported:math"),
    ("yaml", "cpu: [ADD, MUL]\nnpu: [ADD]", "'cpu', 'npu'", "#supported:npu"),
    ("yaml", "add: [cpu, npu]\nrelu: [npu]", "#name:keys", "#name:keys#supported:cpu-npu#supported:npu"),
    ("csv", "op,Supports NPU\nADD,yes\nMUL,no", "'Supports NPU'", "#supported:supports-npu"),
    ("csv", "op,AI Core\nADD,yes\nMUL,no", "'AI Core'", "#supported:ai-core"),
    ("csv", "op,Emulated\nADD,no\nMUL,yes", "'Emulated'", "#unsupported:emulated"),
    (
        "csv",
        "op,NPU\nADD,GA\nMUL,N/A\nMUL,-",
        "'NPU' holds 'GA', 'N/A', '-'",
        "#supported:ga#unsupported:n-a#unsupported:-",
    ),
    ("csv", "op,Runs on\nADD,NPU\nMUL,CPU\nMUL,none", "'Runs on'", "#supported:npu#unsupported:cpu#unsupported:none"),
    ("csv", "op,supported,Runs on\nADD,yes,NPU\nMUL,yes,CPU", "'Runs on'", "#supported:npu"),
    ("csv", "op,supported,Tuned\nADD,yes,no\nMUL,no,no", "#ignore:tuned", "#ignore:tuned"),
    ("md", '=== "v1"\n    - ADD\n=== "v2"\n    - MUL', "'v1', 'v2'", "#supported:v1"),
    ("yaml", "- func: add.Tensor\n- {func: mul.Tensor, fallback: true}", "'fallback'", "#unsupported:fallback"),
    ("csv", "op,NPU\nADD,1.2\nMUL,", "'NPU'", "#supported:npu#supported:1-2"),
    ("csv", "op,NPU\nADD,1.2\nMUL,-", "'NPU' holds '-'", "#supported:npu#supported:1-2"),
    ("csv", "op,Tests\nADD,12\nMUL,0", "'Tests' holds '0'", "#supported:12#supported:tests"),
    ("csv", "op,supported,Fallback\nADD,yes,no\nMUL,no,no", "'Fallback'", "#unsupported:fallback"),
    ("yaml", "- {func: add.Tensor}\n- {func: mul.Tensor, npu: false}", "'npu'", "#supported:npu#supported:blank"),
    ("yaml", "- {on: NPU, ops: [ADD]}\n- {on: CPU, ops: [MUL]}", "'on'", "#supported:npu#unsupported:cpu"),
    *(
        (suffix, "".join(tab.format(*each) for each in (("X1", "ADD"), ("X2", "MUL"))), "'X1', 'X2'", "#supported:x1")
        for suffix, tab in (
            ("md", '=== "{}"\n\n    | Op | Supported |\n    |-|-|\n    | {} | yes |\n\n'),
            ("md", "/// tab | {}\n- {}\n///\n\n"),
            ("md", ":::{{tab-item}} {}\n- {}\n:::\n"),
            ("rst", ".. tab-set::\n\n   .. tab-item:: {}\n\n      - {}\n\n"),
        )
    ),
]


def resolved(suffix, text, options=""):
    data = text.replace("ADD", ADD).replace("MUL", MUL).encode()
    return resolve_op_set(CATALOG, OpSet("mine", parse_op_set(data, f"a.{suffix}{options}")))


@pytest.mark.parametrize(("suffix", "text"), DENIED)
def test_what_a_file_denies_is_unsupported(suffix, text):
    found = resolved(suffix, text)
    assert (found.overloads, found.unsupported, found.unrecognised) == ({ADD}, {MUL}, ())


@pytest.mark.parametrize(("suffix", "text"), REPORTED)
def test_what_a_file_leaves_open_is_reported_with_its_reason(suffix, text):
    found = resolved(suffix, text)
    assert (found.overloads, found.unsupported) == ({ADD}, set())
    assert [("mul" in each.text, bool(each.reason)) for each in found.unrecognised] == [(True, True)]


@pytest.mark.parametrize(("suffix", "text", "named", "options"), AMBIGUOUS)
def test_an_ambiguous_file_is_refused_until_an_option_settles_it(suffix, text, named, options):
    with pytest.raises(AtlasError, match=named):
        resolved(suffix, text)
    assert resolved(suffix, text, options).overloads == {ADD}


@pytest.mark.parametrize(
    "text", ["op,Fallback\nADD,no\nMUL,yes", "op,NPU\nADD,yes\nMUL,no", "op,NPU\nADD,supported\nMUL,unsupported"]
)
def test_the_first_hint_selects_the_right_rows(text):
    with pytest.raises(AtlasError) as refusal:
        resolved("csv", text)
    assert resolved("csv", text, re.search(r"#\w+:[\w-]+", str(refusal.value))[0]).overloads == {ADD}


@pytest.mark.parametrize(("suffix", "text", "named"), UNREAD)
def test_what_may_be_a_status_is_named_with_options_that_settle_it(suffix, text, named):
    found = resolved(suffix, text)
    (report,) = found.unrecognised
    assert (found.overloads, found.unsupported, named in report.reason) == ({ADD}, set(), True)
    has, lacks = re.findall(r"#(?:un)?supported:[^\s,.]+", report.reason)
    counted, denied = resolved(suffix, text, has), resolved(suffix, text, lacks)
    assert (counted.overloads, counted.unrecognised) == ({ADD, MUL}, ())
    assert (denied.overloads, denied.unsupported, denied.unrecognised) == ({ADD}, {MUL}, ())


@settings(max_examples=40, derandomize=True)
@given(
    st.from_regex(r"Z[qx][a-z]{3,6}( z[a-z]{2,5})?", fullmatch=True),
    st.sampled_from(
        [
            ("md", "- ADD\n## {}\n- MUL"),
            ("txt", "ADD\n{}:\nMUL"),
            ("txt", "ADD\nMUL ({})"),
            ("csv", "op,supported\nADD,yes\nMUL,yes ({})"),
            ("csv#supported:a", "op,{0}\nADD,a\nMUL,{0}"),
            ("yaml", "ops: [ADD]\n{}: [MUL]"),
        ]
    ),
)
def test_no_made_up_word_lets_a_row_count(word, file):
    assert resolved(file[0], file[1].format(word)).overloads == {ADD}


def test_a_heading_can_be_left_out():
    found = resolved("md", "- ADD\n## Benchmarked\n- ADD\n- MUL", "#ignore:benchmarked")
    assert (found.overloads, found.unsupported, found.unrecognised) == ({ADD}, set(), ())


def test_a_word_is_settled_by_an_option():
    text = "op,status\nADD,done\nMUL,partial"
    assert resolved("csv", text, "#supported:partial").overloads == {ADD, MUL}
    assert resolved("csv", text, "#unsupported:partial").unsupported == {MUL}
    assert resolved("csv", "op,Vectorised\nADD,yes\nMUL,no", "#supported:all").overloads == {ADD, MUL}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("fp32, F16 and torch.bfloat16", "float32 float16 bfloat16"),
        ("Float/Half/Long/Int/Char/Byte/Bool", "float32 float16 int64 int32 int8 uint8 bool"),
        ("[bf16, i64, u8, DT_DOUBLE, at::kShort]", "bfloat16 int64 uint8 float64 int16"),
        ("all", ""),
        ("fp32, tf32", ""),
        ("all but fp64, int64 and bool", "uint8 int8 int16 int32 float16 bfloat16 float32 complex64 complex128"),
        ("fp16, int", ""),
        ("float, int", ""),
        ("", ""),
    ],
)
def test_dtypes_are_claimed_only_where_the_whole_cell_is_understood(cell, expected):
    assert dtypes_in(cell) == tuple(expected.split())


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", 'op,Compute DType\nADD,"fp16, fp32"'),
        ("csv", "op,dtypes\nADD,fp16,fp32"),
        ("csv", "op,dtype,supported\nADD,fp16,yes\nADD,fp32,yes\nADD,int8,no"),
        ("md", "| Op | FP16 | FP32 | INT8 |\n|-|-|-|-|\n| ADD | ✓ | ✓ | |"),
        ("yaml", "add: [half, float]"),
        ("yaml", "dtypes: [f16, f32]\nops: [add]"),
        ("json", '{"add": {"supported": ["f16", "f32"]}}'),
        ("txt", "ADD: fp16, fp32"),
        ("yaml", "- {op: add.Tensor, type_alias: {T: [Half, Float]}, kernels: [{arg_meta: {self: [T]}}]}"),
        ("csv", 'op,supported\nADD,"Yes (fp16, fp32 only)"'),
        ("csv", "op,notes\nADD,fp16 and fp32 only"),
        ("csv", 'op,dtypes,Unsupported dtypes\nADD,"fp16, fp32, fp64",fp64'),
        ("csv", 'op,dtypes,notes\nADD,"fp16, fp32, int64",not supported for int64'),
        ("csv#supported:fp16-fp32-tf32", 'op,dtypes\nADD,"fp16, fp32, tf32"'),
        ("md", '=== "fp16"\n    - ADD\n=== "fp32"\n    - ADD'),
    ],
)
def test_dtypes_are_kept(suffix, text):
    assert resolved(suffix, text).dtypes_of(ADD) == {"float16", "float32"}


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", "Op,Since,Limits\nADD,2.10,rank < 5"),
        ("yaml", "- {op: ADD, Since: 2.10, Limits: rank < 5}"),
        ("json", '{"ADD": {"Since": 2.10, "Limits": ["rank < 5"]}}'),
    ],
)
def test_other_fields_are_kept_as_written(suffix, text):
    assert [entry.fields for entry in resolved(suffix, text).entries[ADD]] == [{"Since": "2.10", "Limits": "rank < 5"}]
