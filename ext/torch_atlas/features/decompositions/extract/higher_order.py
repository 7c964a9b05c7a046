"""Real export of the written calls of a higher-order operator. It runs the very script that the page shows."""

import linecache
from typing import Any

from torch_atlas.features.decompositions.traces import ExportResult, OperatorSet, OverloadTraces
from torch_atlas.features.operators.higher_order_calls import CALLS, WrittenCall
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import is_operator, overload_name
from torch_atlas.worker.messages import error_text

_EXPORT_SECONDS = 60


def observe(name: str, guard: Guard) -> OverloadTraces:
    """The operators are those of the top-level graph. What the subgraphs hold is the caller's own code."""
    if name not in CALLS:
        return OverloadTraces(reason="A higher-order operator has no schema to make examples from, and we wrote none.")
    results = tuple(filter(None, (_exported(name, call, guard) for call in CALLS[name])))
    reason = "" if results else "In this torch, the call that we wrote for it does not lead to it."
    return OverloadTraces(len(results), reason, exports=results)


def _exported(name: str, call: WrittenCall, guard: Guard) -> ExportResult | None:
    # Dynamo traces the bodies, and reads their source.
    file = f"<{name} {call.differs}>"
    linecache.cache[file] = (len(call.script), None, call.script.splitlines(keepends=True), file)
    variables: dict[str, Any] = {"__name__": "__main__"}
    try:
        with guard.step(call.text, _EXPORT_SECONDS):
            exec(compile(call.script, file, "exec", dont_inherit=True), variables)
    except ImportError:
        return None
    except Exception as error:
        return ExportResult(call.text, error=error_text(error), origin="written", differs=call.differs)
    left = _operators(variables["program"])
    if name not in (*_operators(variables["exported"]), *left):
        return None
    return ExportResult(call.text, left, origin="written", differs=call.differs)


def _operators(program: Any) -> OperatorSet:
    return tuple(sorted({overload_name(node.target) for node in program.graph.nodes if is_operator(node.target)}))
