"""ExecuTorch with its portable kernels alone."""

from importlib import resources
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from torch_atlas.features.op_sets.readers.files import read_op_set_file
from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.runtimes.extract.reading import Registry
from torch_atlas.features.runtimes.records import HOW
from torch_atlas.worker import compat
from torch_atlas.worker.loading import overload_name

RUN = """\
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime


def run(model, inputs):
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs))
    program = Runtime.get().load_program(edge.to_executorch().buffer)
    return [each.clone() for each in program.load_method("forward").execute(inputs)]"""


def edge_table(preserved: Any = ()) -> dict[Any, Any]:
    table = compat.private("executorch.exir.tracer", "_default_decomposition_table")()
    return {op: function for op, function in table.items() if op not in preserved}


def read() -> Registry:
    entries = read_op_set_file(Path(str(resources.files("executorch.kernels.portable") / "functions.yaml")))
    kernels = [replace(each, fields={}, line=0) for each in entries]
    return Registry([*kernels, *_about_sizes()], edge_table(), drops_assertions=True)


def _about_sizes() -> list[OpSetEntry]:
    """The runtime itself has these, whichever kernels it is built with."""
    passed_on = compat.private("executorch.exir.passes.executorch_prim_ops_registry", "_EXECUTORCH_SYM_OPS")
    registered = compat.private("executorch.runtime", "Runtime").get().operator_registry.operator_names
    names = (overload_name(op) for op in passed_on if op.namespace == "aten" and op.name() in registered)
    return [OpSetEntry(name, fields={HOW: "built into the runtime"}) for name in sorted(names)]
