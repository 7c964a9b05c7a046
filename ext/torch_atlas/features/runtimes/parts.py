"""The parts that hold each runtime's registry, and exports with its table."""

import msgspec

from torch_atlas.core.part import Names, Only, OtherParts, Part
from torch_atlas.features.decompositions.parts import DEFAULT_TABLE, TORCHS_TRACES, TRACES
from torch_atlas.features.decompositions.traces import ExportResult, Traces
from torch_atlas.features.runtimes.known import RUNTIMES
from torch_atlas.features.runtimes.records import Declared, Example, LeftByRuntime, Lowering, LoweringOrder

_EXTRACT = "torch_atlas.features.runtimes.extract"

DECLARED = Part(
    "runtimes",
    Declared,
    f"{_EXTRACT}.reading:extract",
    Names("built-in op set", "", tuple(RUNTIMES)),
    recorded=True,
    requires=lambda name: RUNTIMES[name].packages,
)


def deciding_export(traces: Traces, overload: str) -> ExportResult | None:
    """The ordinary call. A question about a shape vanishes with static shapes, so there it is the dynamic one."""
    return min(traces.exports(overload), key=lambda each: not each.dynamic, default=None)


def is_as_by_default(result: ExportResult, lowering: Lowering, overloads: frozenset[str], shared: set[str]) -> bool:
    """Export learns nothing of a table but the entries that it asks for."""
    if result.applied is None or result.error:
        return False
    unlisted = (*result.operators, *result.seen)
    asserts = lowering.drops_assertions and any("assert" in each or "constrain" in each for each in result.operators)
    return shared.issuperset(result.applied) and overloads.isdisjoint(unlisted) and not asserts


def _orders(parts: OtherParts, only: Only) -> str:
    traces = parts.get(TORCHS_TRACES, only=only)
    names = [name for name in traces.overloads if name.startswith("aten.") and (only is None or name in only)]
    results = {name: found for name in names if (found := deciding_export(traces, name))}
    orders = {}
    for runtime in parts.names(DECLARED):
        if (lowering := parts.get(DECLARED, runtime).lowering).decomposes:
            table = lowering.overloads, set(lowering.entries.get(DEFAULT_TABLE, ()))
            others = ((name, each) for name, each in results.items() if not is_as_by_default(each, lowering, *table))
            orders[runtime] = LoweringOrder(lowering, tuple(Example(name, e.inputs, e.dynamic) for name, e in others))
    return msgspec.json.encode(orders).decode()


LEFT = Part(
    "runtime_exports",
    LeftByRuntime,
    f"{_EXTRACT}.exporting:extract",
    packages=TRACES.packages,
    recorded=True,
    needs=_orders,
)
