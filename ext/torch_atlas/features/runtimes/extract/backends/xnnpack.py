"""ExecuTorch's XNNPACK delegate."""

from torch_atlas.features.runtimes.extract.backends.executorch_portable import edge_table
from torch_atlas.features.runtimes.extract.reading import Registry, entries_of_object
from torch_atlas.worker import compat

RUN = """\
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime


def run(model, inputs):
    edge = to_edge_transform_and_lower(torch.export.export(model, inputs), partitioner=[XnnpackPartitioner()])
    called = {node.target.__name__ for node in edge.exported_program().graph.nodes if node.op == "call_function"}
    if left := sorted(called - {"executorch_call_delegate", "getitem"}):
        print("Not delegated:", ", ".join(left))
    program = Runtime.get().load_program(edge.to_executorch().buffer)
    return [each.clone() for each in program.load_method("forward").execute(inputs)]"""


def read() -> Registry:
    configs = [
        each() for each in compat.private("executorch.backends.xnnpack.partition.config", "ALL_PARTITIONER_CONFIGS")
    ]
    preserved = {op for each in configs if (op := each.get_original_aten())}
    # A config names its operator without the namespace.
    names = sorted({each.target_name for each in configs})
    # ExecuTorch swaps a few overloads for its own before the partitioner sees them.
    swaps = compat.private("executorch.exir.passes.dim_order_ops_registry", "DimOrderOpsMap")
    swapped = [old for old, new in swaps.items() if new.__name__.partition(".")[2] in names]
    entries = entries_of_object([*names, *swapped], "executorch")
    return Registry(entries, edge_table(preserved), drops_assertions=True, keys=len(names))
