"""The Python that stands for a call. The extractor runs this same text."""

import ast

from torch_atlas.features.api.records import Call

_PRINTING = """\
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
    inputs = ", ".join(call.inputs)
    steps = [
        *input_lines(call),
        "model = Model()",
        *([f"model({inputs})  # The first call makes its weights."] if call.lazy else []),
        f"program = torch.export.export(model, ({inputs}{',' if len(call.inputs) == 1 else ''}))",
        "show(program)",
        "show(program.run_decompositions({}))",
        "show(program.run_decompositions())",
    ]
    return "\n\n\n".join(["import torch", model_source(call), _PRINTING, "\n".join(steps)])


def self_contained(call: Call) -> str:
    """One expression that needs only ``import torch``."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.parse(call.inputs[node.id], mode="eval").body if node.id in call.inputs else node

    return ast.unparse(Filling().visit(ast.parse(call.text, mode="eval")))
