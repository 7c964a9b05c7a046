"""Small calls through which public Python reaches a higher-order operator, which has no schema to make one from."""

from typing import Any

from torch_atlas.calls.call import Call, Change
from torch_atlas.calls.scripts import script
from torch_atlas.core.spellings import HIGHER_ORDER

#: The function that people call for an operator, as ``module:name``. Its docstring may stand for the operator's.
FUNCTIONS = {
    HIGHER_ORDER + name: function
    for name, function in {
        "associative_scan": "torch._higher_order_ops.associative_scan:associative_scan",
        "cond": "torch:cond",
        "flex_attention": "torch.nn.attention.flex_attention:flex_attention",
        "hints_wrapper": "torch._higher_order_ops.hints_wrap:hints_wrapper",
        "map_impl": "torch._higher_order_ops.map:map",
        "out_dtype": "torch._higher_order_ops.out_dtype:out_dtype",
        "scan": "torch._higher_order_ops.scan:scan",
        "while_loop": "torch:while_loop",
    }.items()
}
_X = {"x": "torch.randn(4, 3)"}
_MUTATING_OPERATOR = """

@torch.library.custom_op("example::double_", mutates_args=["x"])
def double_(x: torch.Tensor) -> None:
    x.mul_(2)"""


def _call(name: str, expression: str, inputs: dict[str, str] = _X, **more: Any) -> Call:
    module, _, function = FUNCTIONS.get(HIGHER_ORDER + name, "").partition(":")
    if expression.startswith(f"{function}("):
        more["preamble"] = f"from {module} import {function}"
    return Call(HIGHER_ORDER + name, expression=expression, inputs=inputs, origin="written", **more)


_WRITTEN = (
    _call("associative_scan", "associative_scan(lambda a, b: a + b, x, dim=0)"),
    # Its function refuses CPU tensors, except in a mode that does without the operator.
    _call(
        "associative_scan",
        "torch.ops.higher_order.associative_scan(lambda a, b: [a + b], [x], ())",
        differs=(Change("words", value="the operator itself"),),
    ),
    _call("auto_functionalized_v2", "double_(x)", preamble=_MUTATING_OPERATOR),
    _call("cond", "torch.cond(pred, lambda x: x.sin(), lambda x: x.cos(), (x,))", {"pred": "torch.tensor(True)", **_X}),
    _call(
        "flex_attention",
        "flex_attention(query, key, value)",
        dict.fromkeys(("query", "key", "value"), "torch.randn(1, 2, 128, 16)"),
    ),
    _call("hints_wrapper", 'hints_wrapper(lambda x: x.sin(), (x,), {}, hints={"fuse": True})'),
    _call("map_impl", "map(lambda row: row.sin(), x)"),
    _call(
        "out_dtype",
        "out_dtype(torch.ops.aten.mm.default, torch.int32, a, b)",
        dict.fromkeys("ab", "torch.ones(4, 4, dtype=torch.int8)"),
    ),
    _call("print", 'torch.ops.higher_order.print("x is {}", x)'),
    _call("scan", "scan(lambda total, row: (total + row, total * row), start, x)", {"start": "torch.zeros(3)", **_X}),
    _call(
        "while_loop",
        "torch.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x.sin()), (i, x))",
        {"i": "torch.tensor(0)", **_X},
    ),
    _call("with_effects", 'torch.ops.aten._print("hello")'),
    _call(
        "wrap_with_autocast", "x @ y", {**_X, "y": "torch.randn(3, 4)"}, context='torch.autocast("cpu", torch.bfloat16)'
    ),
    _call("wrap_with_set_grad_enabled", "x.sin()", context="torch.no_grad()"),
)
_EXPORT = (
    "exported = torch.export.export(model, inputs, strict=False)",
    "program = exported.run_decompositions()",
    "print(program.graph)",
)


def written_calls(operator: str) -> list[Call]:
    """Return the calls of a higher-order operator, the typical one first."""
    return [each for each in _WRITTEN if each.target == operator]


def export_script(call: Call) -> str:
    """Return a script that leaves the program in ``exported``, and with the default table applied in ``program``."""
    return script(call, _EXPORT)
