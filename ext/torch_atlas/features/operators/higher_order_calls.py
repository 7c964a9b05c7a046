"""Small calls through which public Python reaches a higher-order operator, which has no schema to make one from."""

import textwrap
from typing import NamedTuple

from torch_atlas.core.spellings import HIGHER_ORDER


class WrittenCall(NamedTuple):
    #: The last line of ``forward``.
    expression: str
    #: An expression for each argument of ``forward``.
    inputs: dict[str, str]
    #: The function that people call for this operator, as ``module:name``. Its docstring may stand for the operator's.
    function: str = ""
    #: The ``with`` block in which the expression stands.
    context: str = ""
    setup: str = ""
    #: What sets it apart from the ordinary call.
    differs: str = ""

    @property
    def text(self) -> str:
        """The call in one line."""
        return f"with {self.context}: {self.expression}" if self.context else self.expression

    @property
    def script(self) -> str:
        """It leaves the exported program in ``exported``, and that with the default table applied in ``program``."""
        module, _, name = self.function.partition(":")
        imports = "import torch" + (f"\nfrom {module} import {name}" if module not in ("", "torch") else "")
        body = f"return {self.expression}"
        body = f"with {self.context}:\n    {body}" if self.context else body
        model = (
            f"class Model(torch.nn.Module):\n    def forward(self, {', '.join(self.inputs)}):\n"
            f"{textwrap.indent(body, ' ' * 8)}"
        )
        export = (
            f"inputs = [{', '.join(self.inputs.values())}]\n"
            "exported = torch.export.export(Model(), tuple(inputs), strict=False)\n"
            "program = exported.run_decompositions()\n"
            "print(program.graph)"
        )
        return "\n\n\n".join(filter(None, [imports, self.setup, model, export]))


_X = {"x": "torch.randn(4, 3)"}
_HEADS = "torch.randn(1, 2, 128, 16)"
_MUTATING_OPERATOR = """\
@torch.library.custom_op("example::double_", mutates_args=["x"])
def double_(x: torch.Tensor) -> None:
    x.mul_(2)"""


_ORDINARY = {
    "associative_scan": WrittenCall(
        "associative_scan(lambda a, b: a + b, x, dim=0)",
        _X,
        "torch._higher_order_ops.associative_scan:associative_scan",
    ),
    "auto_functionalized_v2": WrittenCall("double_(x)", _X, setup=_MUTATING_OPERATOR),
    "cond": WrittenCall(
        "torch.cond(pred, lambda x: x.sin(), lambda x: x.cos(), (x,))",
        {"pred": "torch.tensor(True)", **_X},
        "torch:cond",
    ),
    "flex_attention": WrittenCall(
        "flex_attention(query, key, value)",
        dict.fromkeys(("query", "key", "value"), _HEADS),
        "torch.nn.attention.flex_attention:flex_attention",
    ),
    "hints_wrapper": WrittenCall(
        'hints_wrapper(lambda x: x.sin(), (x,), {}, hints={"fuse": True})',
        _X,
        "torch._higher_order_ops.hints_wrap:hints_wrapper",
    ),
    "map_impl": WrittenCall("map(lambda row: row.sin(), x)", _X, "torch._higher_order_ops.map:map"),
    "out_dtype": WrittenCall(
        "out_dtype(torch.ops.aten.mm.default, torch.int32, a, b)",
        dict.fromkeys("ab", "torch.ones(4, 4, dtype=torch.int8)"),
        "torch._higher_order_ops.out_dtype:out_dtype",
    ),
    "print": WrittenCall('torch.ops.higher_order.print("x is {}", x)', _X),
    "scan": WrittenCall(
        "scan(lambda total, row: (total + row, total * row), start, x)",
        {"start": "torch.zeros(3)", **_X},
        "torch._higher_order_ops.scan:scan",
    ),
    "while_loop": WrittenCall(
        "torch.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x.sin()), (i, x))",
        {"i": "torch.tensor(0)", **_X},
        "torch:while_loop",
    ),
    "with_effects": WrittenCall('torch.ops.aten._print("hello")', _X),
    "wrap_with_autocast": WrittenCall(
        "x @ y", {**_X, "y": "torch.randn(3, 4)"}, context='torch.autocast("cpu", torch.bfloat16)'
    ),
    "wrap_with_set_grad_enabled": WrittenCall("x.sin()", _X, context="torch.no_grad()"),
}
_SECOND = {
    # Its function refuses CPU tensors, except in a mode that does without the operator.
    "associative_scan": WrittenCall(
        "torch.ops.higher_order.associative_scan(lambda a, b: [a + b], [x], ())", _X, differs="the operator itself"
    ),
}

#: By operator, the ordinary call first.
CALLS = {HIGHER_ORDER + name: (call, _SECOND[name]) if name in _SECOND else (call,) for name, call in _ORDINARY.items()}
