"""The parts that hold the public names, and what their calls became."""

from collections.abc import Hashable, Iterator

from torch_atlas.calls.call import Call
from torch_atlas.core.part import Only, OtherParts, Part
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.operators.parts import BESIDE_OPERATORS, OPERATORS, with_tables
from torch_atlas.features.python_api.records import RECORDED, DynamicExports, PublicNames, PythonCalls
from torch_atlas.observe.foreign import checked_calls
from torch_atlas.observe.parts import probe_part

PUBLIC_NAMES = Part(
    "public_names",
    PublicNames,
    "torch_atlas.features.python_api.extract.docs:extract",
    settings=with_tables,
    process=BESIDE_OPERATORS,
    loader=OPERATORS.loader,
)
CALLS = Part(
    "calls",
    PythonCalls,
    "torch_atlas.features.python_api.extract.pipeline:extract",
    packages=TRACES.packages,
    loader=OPERATORS.loader,
    recorded=True,
    checked=checked_calls,
)


def _typical_calls(parts: OtherParts, only: Only) -> Iterator[tuple[Hashable, Call]]:
    tried, public = parts.get(CALLS, only=only), parts.get(PUBLIC_NAMES).names
    for name in tried.targets if only is None else sorted(tried.targets.keys() & set(only)):
        for first in (each for each in tried.of(name).calls[:1] if each.export.graph):
            # A binding in C++ only passes its arguments on, so a function and its method are the same program.
            only_passes_on = first.operators(RECORDED) and name in public and public[name].binds_operator
            yield (first.export.graph, *first.call.inputs) if only_passes_on else name, first.call


DYNAMIC_EXPORTS = probe_part(
    "dynamic_shapes",
    DynamicExports,
    "torch_atlas.features.python_api.extract.dynamic:extract",
    _typical_calls,
    packages=CALLS.packages,
    loader=CALLS.loader,
    recorded=True,
)
