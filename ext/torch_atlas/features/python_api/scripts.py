"""The scripts that export a Python call."""

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import script

PRINTING = """\
def show(program):
    graphs = (module.graph for module in program.graph_module.modules() if hasattr(module, "graph"))
    targets = {node.target for graph in graphs for node in graph.nodes}
    print(sorted(str(each) for each in targets if isinstance(each, torch._ops.OperatorBase)))"""


def export_script(call: Call) -> str:
    """Return a script that prints the operators of each stage."""
    stages = ["program", "program.run_decompositions({})", "program.run_decompositions()"]
    return script(
        call, ["program = torch.export.export(model, inputs)", *(f"show({each})" for each in stages)], PRINTING
    )


def dynamic_script(call: Call) -> str:
    """Return a script that prints the operators before and after the default table, and each input's shape."""
    steps = [
        "shapes = [dict.fromkeys(range(each.dim()), torch.export.Dim.AUTO) for each in inputs]",
        "program = torch.export.export(model, inputs, dynamic_shapes=shapes)",
        "show(program)",
        "show(program := program.run_decompositions())",
        "given = program.graph_signature.user_inputs",
        'print({node.name: node.meta["val"].shape for node in program.graph.nodes if node.name in given})',
    ]
    return script(call, steps, PRINTING)
