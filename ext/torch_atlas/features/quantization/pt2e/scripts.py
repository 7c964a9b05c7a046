"""Writes the script of a cell. The probe executes these very pieces, and the pages print them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from textwrap import indent

from torch_atlas.document.elements import Listing
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e.records import Converted, Placement, Probed, Quantizer, Way

#: A quantizer's name, a mode, a place and a way.
_CellKey = tuple[str, Mode, Placement, Way]
_ARGUMENTS = ("name", "mode", "place", "way")

#: The id of the fold on a pattern's page that holds ``script_of_all``.
SCRIPT_ID = "script-of-quantizers"
#: The pattern whose script stands for all, where a page shows only one.
SHOWN_IN_SCRIPTS = "torch.nn.Linear"
#: A shorter piece, in characters, would save too little for a file of its own.
_WORTH_SHARING = 500

OPENING = """\
import copy

import torch
from torchao.quantization import pt2e
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e, prepare_qat_pt2e"""

BETWEEN = """\
class Between(torch.nn.Module):
    def __init__(self, pattern, *layers):
        super().__init__()
        self.before, self.pattern, self.after = torch.nn.ModuleList(layers[:-1]), pattern, layers[-1]

    def forward(self, *inputs):
        return self.after(self.pattern(*[layer(x) for layer, x in zip(self.before, inputs)]))
"""

_FLOAT_RUN = "expected = model(*inputs())"
_TRAINED_FLOAT_RUN = """\
trained = copy.deepcopy(model).train()
trained(*inputs())  # The same step as below, which moves the statistics of a batch norm.
expected = trained.eval()(*inputs())"""

#: The stages in which a quantizer's own helper departs from torchao's guide.
FLOWS = {
    "cadence": {
        "export": "kept = quantizer.get_ops_to_preserve_from_decomposition()\n"
        "exported = trace(model, inputs(), strict=True, ops_to_keep=kept).module()"
    },
    "samsung": {
        "prepare": "decompose_sdpa.DecomposeScaledDotProductAttention()(exported)\n"
        "prepared = prepare_pt2e(exported, quantizer)",
        "convert": "quantized = convert_pt2e(prepared, fold_quantize=False)",
    },
}

_REPORT = """\
print(quantized.code)
print("annotated:", *(node for node in quantized.graph.nodes if "quantization_annotation" in node.meta))
print(f"error: {20 * torch.log10(expected.norm() / (expected - actual).norm()):.1f} dB")"""

#: Each leaves ``lowered``, the output, and ``kernels``, a name and the dtype of the first input for each.
LOWERINGS = {
    "inductor": """\
def note_kernels(graph):
    for node in graph.nodes:
        if node.op != "call_function" or not node.all_input_nodes or getattr(node.target, "is_view", False):
            continue
        name = str(node.target) if isinstance(node.target, torch._ops.OpOverload) else node.target.__name__
        only_converts = str(node.meta.get("original_aten")).startswith("quantized_decomposed.")
        if not (only_converts and name.startswith(("aten.", "prims."))):
            kernels.append((name, str(getattr(node.all_input_nodes[0].meta.get("val"), "dtype", ""))))


kernels = []
# Without freezing, Inductor makes no int8 kernel.
with torch.no_grad(), torch._inductor.config.patch(freezing=True, post_grad_custom_post_pass=note_kernels):
    lowered = torch.compile(quantized)(*inputs())""",
    "xnnpack": """\
from unittest import mock

from executorch.backends.xnnpack import xnnpack_preprocess as delegate
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from executorch.kernels import quantized as _  # Kernels for each quantize and dequantize that is not delegated.

with mock.patch.object(delegate, "serialize_xnnpack_binary", wraps=delegate.serialize_xnnpack_binary) as written:
    edge = to_edge_transform_and_lower(torch.export.export(quantized, inputs()), partitioner=[XnnpackPartitioner()])
kernels = []
for graph in (call.args[0] for call in written.call_args_list):
    tensors = [getattr(each.xvalue_union, "tensor_value", each.xvalue_union) for each in graph.xvalues]
    dtypes = {each.id_out: each.datatype.name for each in tensors}
    for node in graph.xnodes:
        fields = vars(node.xnode_union)
        first = next(fields[name] for name in fields if name.startswith("input") and "id" in name)
        if node.debug_handle != delegate.DEFAULT_DEBUG_HANDLE:  # Those only change the layout.
            kernels.append((type(node.xnode_union).__name__, dtypes[first]))
for node in edge.exported_program().graph.nodes:
    if node.op == "call_function" and hasattr(node.target, "_schema"):  # It was not delegated.
        kernels += [(node.target.__name__, str(each.meta["val"].dtype)) for each in node.all_input_nodes[:1]]
program = Runtime.get().load_program(edge.to_executorch().buffer)
lowered = program.load_method("forward").execute(inputs())[-1].clone()""",
}
_LOWERED_REPORT = """\
print("kernels:", kernels)
print(f"error after lowering: {20 * torch.log10(expected.norm() / (expected - lowered).norm()):.1f} dB")"""


def surrounding(neighbours: Sequence[str]) -> str:
    layers = ", ".join(f"torch.nn.{each}" for each in neighbours)
    return f"model = Between(model, {layers}).eval()" if neighbours else ""


def float_run(mode: Mode) -> str:
    return _TRAINED_FLOAT_RUN if mode == "qat" else _FLOAT_RUN


def stages(quantizer: Quantizer, mode: Mode, way: Way) -> dict[str, str]:
    trains, strict = mode == "qat", quantizer.strict or way == "strict"
    arguments = f"model{'.train()' if trains else ''}, inputs(){', strict=True' if strict else ''}"
    conversion = "pt2e.move_exported_model_to_eval(convert_pt2e(prepared))" if trains else "convert_pt2e(prepared)"
    return {
        "export": f"exported = torch.export.export({arguments}).module()",
        "prepare": f"prepared = {'prepare_qat_pt2e' if trains else 'prepare_pt2e'}(exported, quantizer)",
        "calibrate": "prepared(*inputs())",
        "convert": f"quantized = {conversion}",
        "run": "actual = quantized(*inputs())",
    } | FLOWS.get(quantizer.flow, {})


def _pieces(quantizer: Quantizer, probed: Probed, mode: Mode, cell: Converted) -> tuple[str, ...]:
    return (
        f"{quantizer.pieces[probed.call.id]}\n",
        BETWEEN if cell.neighbours else "",
        surrounding(cell.neighbours),
        quantizer.recipe(mode),
        "\n".join([float_run(mode), *stages(quantizer, mode, probed.way).values()]),
        _REPORT,
        f"{LOWERINGS[quantizer.lowering]}\n{_LOWERED_REPORT}" if cell.lowered else "",
    )


def script(quantizer: Quantizer, probed: Probed, mode: Mode, place: Placement) -> str:
    """Return the script of one cell. It is empty if nothing ran."""
    if (cell := probed.cells[mode][place]).outcome == "not-run":
        return ""
    return "\n\n".join([f"{OPENING}\n", *filter(None, _pieces(quantizer, probed, mode, cell))]) + "\n"


def script_of_all(results: Iterable[tuple[Quantizer, Probed]]) -> Listing:
    """Return one script for all of these cells of one pattern, whose arguments choose one. It is empty if nothing ran.

    It is not highlighted: hundreds of pages have one, and it is long.
    """
    cells: dict[_CellKey, tuple[str, ...]] = {
        (quantizer.name, mode, place, probed.way): _pieces(quantizer, probed, mode, cell)
        for quantizer, probed in results
        for mode, place, cell in probed.each_cell()
        if cell.outcome != "not-run"
    }
    if not cells:
        return Listing("")
    offered: dict[str, list[str]] = {}
    for name, mode, *_ in cells:
        offered[name] = list(dict.fromkeys([*offered.get(name, ()), mode]))
    choosing = (
        f"MODES = {offered!r}\n"
        f"name, mode, place, way = [*sys.argv[1:], '', '', ''][:4] if sys.argv[1:] else {next(iter(cells))!r}\n"
        "if mode not in MODES.get(name, ()) or place not in ('alone', 'between'):\n"
        "    sys.exit(f'Give a quantizer, one of its modes, and alone or between. There are: {MODES}')\n"
    )
    slots = (dict(zip(cells, each, strict=True)) for each in zip(*cells.values(), strict=True))
    opening = OPENING.replace("import copy", "import copy\nimport sys")
    model, *rest = filter(None, map(_branches, slots))
    shared = tuple(each.rstrip() for each in (choosing, *rest) if len(each) > _WORTH_SHARING)
    return Listing("\n\n".join([opening, choosing, model, *rest]) + "\n", "text", shared)


def _branches(pieces: Mapping[_CellKey, str]) -> str:
    distinct = dict.fromkeys(pieces.values())
    if len(distinct) == 1:
        return next(iter(distinct))
    return "\n".join(
        f"if {_condition({each for each in pieces if pieces[each] == piece}, list(pieces))}:\n{indent(piece, '    ')}"
        for piece in distinct
        if piece
    )


def _condition(chosen: set[_CellKey], choices: Sequence[_CellKey]) -> str:
    """Write a test for the chosen cells, of as few of the arguments as tell them from the others."""
    for places in (each for count in range(1, 5) for each in combinations(range(4), count)):
        values = {tuple(each[place] for place in places) for each in chosen}
        if all(each in chosen for each in choices if tuple(each[place] for place in places) in values):
            break
    names = ", ".join(_ARGUMENTS[place] for place in places)
    listed = sorted(each[0] if len(places) == 1 else each for each in values)
    subject = names if len(places) == 1 else f"({names})"
    return f"{subject} == {listed[0]!r}" if len(listed) == 1 else f"{subject} in {listed!r}"
