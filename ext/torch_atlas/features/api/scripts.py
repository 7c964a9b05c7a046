"""The Python that stands for a call. The extractor runs this same text."""

import ast

from torch_atlas.features.api.records import Call

PRINTING = """\
def show(program):
    graphs = (module.graph for module in program.graph_module.modules() if hasattr(module, "graph"))
    targets = {node.target for graph in graphs for node in graph.nodes}
    print(sorted(str(each) for each in targets if isinstance(each, torch._ops.OperatorBase)))"""


def model_source(call: Call) -> str:
    lines = ["class Model(torch.nn.Module):"]
    if call.module:
        lines += ["    def __init__(self):", "        super().__init__()", f"        self.layer = {call.module}", ""]
    lines.append(f"    def forward({', '.join(['self', *call.inputs])}):")
    lines.append(f"        return {'self.layer' if call.module else ''}{call.expression}")
    return "\n".join(lines)


def input_lines(call: Call) -> list[str]:
    return [f"{name} = {value}" for name, value in call.inputs.items()]


def script(call: Call) -> str:
    """It prints the operators of each stage."""
    stages = ["program", "program.run_decompositions({})", "program.run_decompositions()"]
    return _script(call, ["program = torch.export.export(model, inputs)", *(f"show({each})" for each in stages)])


def dynamic_script(call: Call) -> str:
    """It prints the operators before and after the default table, and then the shape of each input."""
    steps = [
        "shapes = [dict.fromkeys(range(each.dim()), torch.export.Dim.AUTO) for each in inputs]",
        "program = torch.export.export(model, inputs, dynamic_shapes=shapes)",
        "show(program)",
        "show(program := program.run_decompositions())",
        "given = program.graph_signature.user_inputs",
        'print({node.name: node.meta["val"].shape for node in program.graph.nodes if node.name in given})',
    ]
    return _script(call, steps)


def _script(call: Call, steps: list[str]) -> str:
    setup = [
        *input_lines(call),
        f"model, inputs = Model(), ({', '.join(call.inputs)}{',' if len(call.inputs) == 1 else ''})",
        *(["model(*inputs)  # The first call makes its weights."] if call.lazy else []),
    ]
    return "\n\n\n".join(["import torch", model_source(call), PRINTING, "\n".join([*setup, *steps])])


def self_contained(call: Call) -> str:
    """One expression that needs only ``import torch``."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.parse(call.inputs[node.id], mode="eval").body if node.id in call.inputs else node

    return ast.unparse(Filling().visit(ast.parse(call.text, mode="eval")))
