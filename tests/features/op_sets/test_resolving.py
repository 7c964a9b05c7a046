import msgspec
import pytest
import torch

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.features.op_sets.readers.files import parse_op_set
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.op_sets.resolving import resolve_op_set
from torch_atlas.features.operators.index import all_operators

KERNELS = "\n  kernels:\n  - {arg_meta: null, kernel_name: k}\n"
SELECTED = (
    "include_all_operators: false\noperators:\n  aten::{}: {{include_all_overloads: {}, is_root_operator: false}}"
)
MEAN = "mean.default mean.dim mean.dtype_out mean.out"


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


def resolved(catalog, text, name="a.yaml"):
    """By way of the JSON that a snapshot holds."""
    stored = msgspec.json.encode(OpSet("mine", parse_op_set(text.encode(), name)))
    return resolve_op_set(catalog, msgspec.json.decode(stored, type=OpSet))


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- mean", MEAN),
        ("- op: mean", "mean.default"),
        (SELECTED.format("mean", "false"), "mean.default"),
        (SELECTED.format("mean", "true"), MEAN),
        (SELECTED.format("add.out", "false"), "add.out"),
        (SELECTED.format("add.out", "false") + "\net_kernel_metadata: {}", "add.out add.Tensor"),
        ("- aten::mul(Tensor self, Tensor other) -> Tensor", "mul.Tensor"),
        ("- abs.out", "abs.out abs.default"),
        ("- view_copy.out", "view_copy.out view_copy.default"),
        (f"- op: view_copy.out{KERNELS}", "view_copy.out view_copy.default view.default"),
        (f"- op: select_copy.int_out{KERNELS}", "select_copy.int_out select_copy.int select.int"),
        (f"- op: index_copy.out{KERNELS}", "index_copy.out index_copy.default"),
        (f"- func: alias.mine(Tensor(a) self, *, Tensor(b!) out) -> Tensor(b!){KERNELS}", "alias.default"),
        # In native_functions.yaml, add is structured and abs is not.
        ("backend: X\nsupported: [add.out, abs.out]", "add.out add.Tensor add_.Tensor abs.out"),
        ("supported: [mean]\nunsupported: [mean.dim]", "mean.default mean.dtype_out mean.out"),
        ("supported: [mean.dim]\nunsupported: [mean]", "mean.dim"),
        ("supported: [abs.out]\nunsupported: [abs.default]", "abs.out"),
        ("supported: [abs.out]\nunsupported: [abs]", "abs.out"),
        # These are what torch.export records for each.
        ("[torch.sin, F.gelu, Tensor.cos, tensor.tan]", "sin.default gelu.default cos.default tan.default"),
        ("[torch.nn.Linear, torch.linalg.det]", "linear.default linalg_det.default"),
        ("{torch.sin: yes, torch.cos: no}", "sin.default"),
        ("{aten.zeros.default: yes, nn.LSTM: no}", "zeros.default"),
        ("custom:\n- func: max_unpool2d(Tensor a, Tensor b, int[2] size) -> Tensor", "max_unpool2d.default"),
        ("- {func: _coalesce, dispatch: {SparseX: k}}", "_coalesce.default"),
        ("- {func: abs, dispatch: {'X, SparseX': k}}", "abs.default"),
        ("- {func: sin, dispatch: {SparseX: k}}\n- func: sin.out", "sin.out sin.default sin_.default"),
    ],
)
def test_what_an_entry_counts_for(catalog, text, expected):
    found = resolved(catalog, text)
    assert found.overloads == found.entries.keys() == {f"aten.{name}" for name in expected.split()}
    assert not found.unrecognised
    assert not found.overloads & found.unsupported


@pytest.mark.parametrize(
    ("text", "reason", "option"),
    [
        ("custom:\n- func: max_unpool2d(Tensor a, int[] stride) -> Tensor", "the backend's own", "#ignore:custom"),
        ("custom:\n- func: max_unpool2d", "the backend's own", "#ignore:custom"),
        ("- {func: sin, dispatch: {SparseX: k, SparseCsrX: k}}", "only kernel is for sparse", "#unsupported:sparse"),
        ("- {func: sin, dispatch: {NestedTensorX: k}}", "only kernel is for nested", "#unsupported:nested"),
    ],
)
def test_a_kernel_for_something_else_does_not_count(catalog, text, reason, option):
    text = f"backend: X\nsupported:\n- abs\n{text}"
    found = resolved(catalog, text)
    (report,) = found.unrecognised
    assert (found.overloads, reason in report.reason, option in report.reason) == ({"aten.abs.default"}, True, True)
    settled = resolved(catalog, text, f"a.yaml{option}")
    assert (settled.overloads, settled.unrecognised) == ({"aten.abs.default"}, ())


def test_a_module_counts_for_what_export_makes_of_it_before_any_table(catalog):
    program = torch.export.export(torch.nn.BatchNorm2d(2).eval(), (torch.ones(1, 2, 2, 2),)).run_decompositions({})
    called = {str(node.target) for node in program.graph.nodes if isinstance(node.target, torch._ops.OpOverload)}
    assert called
    assert called <= resolved(catalog, "- torch.nn.BatchNorm2d").overloads


def test_a_kernel_for_quantized_tensors_keeps_that_limit(catalog):
    text = "- {func: sin, dispatch: {QuantizedX: k}}\n- {func: cos, dispatch: {QuantizedX: k}}\n- func: cos.out"
    assert resolved(catalog, text).dtype_limits == {"aten.sin.default": ["qint32", "qint8", "quint8"]}


def test_an_exact_name_with_no_default_overload_counts_for_nothing(catalog):
    found = resolve_op_set(catalog, OpSet("onnx", (OpSetEntry("aten::mul", exact=True), OpSetEntry("abs", exact=True))))
    assert found.overloads == {"aten.abs.default"}
    assert "default overload" in found.unrecognised[0].reason


def test_operators_of_another_library_are_reported(catalog):
    found = resolved(catalog, f"- func: theirs::add.out(Tensor a, *, Tensor(a!) out) -> Tensor(a!){KERNELS}- op: abs")
    assert [(each.text[:15], each.line) for each in found.unrecognised] == [("theirs::add.out", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("sigmoidd\nfoo", "2 entries, and none names an operator.*aten.sigmoid"), ("abs: partial", "#supported:partial")],
)
def test_an_op_set_in_which_nothing_counts_is_refused(catalog, text, message):
    with pytest.raises(AtlasError, match=message):
        resolved(catalog, text, "a.txt")


@pytest.mark.parametrize(
    ("name", "opening", "row"),
    [
        ("a.txt", "", "{}"),
        ("a.csv", "op,notes\n", "{},"),
        ("a.yaml", "", "{}: {{kernel: k}}"),
        ("a.yaml", "", "{}: []"),
        ("a.yaml", "", "- {}"),
        ("a.md", "", "- {}"),
    ],
)
def test_no_operator_is_taken_for_a_heading_or_a_status(catalog, name, opening, row):
    names = [operator.removeprefix("aten.") for operator in all_operators(catalog) if operator.startswith("aten.")]
    entries = parse_op_set((opening + "\n".join(map(row.format, names))).encode(), name)
    assert [entry.text for entry in entries if entry.supported] == names
