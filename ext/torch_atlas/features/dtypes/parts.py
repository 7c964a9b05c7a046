"""The parts that hold what was observed in each dtype."""

from functools import partial

import msgspec

from torch_atlas.core.part import Only, OtherParts, Part
from torch_atlas.features.dtypes.records import Dtypes
from torch_atlas.features.export.parts import TRACES, with_the_projects
from torch_atlas.features.python_api.parts import CALLS

_EXTRACT = "torch_atlas.features.dtypes.extract"


OPERATOR_DTYPES = Part(
    "dtypes",
    Dtypes,
    f"{_EXTRACT}.operators:extract",
    packages=TRACES.packages,
    loader=TRACES.loader,
    recorded=True,
    assemble=partial(with_the_projects, record=Dtypes),
)


def _calls_on_the_pages(parts: OtherParts, only: Only) -> str:
    texts = {
        name: found.calls
        for name, found in parts.get(CALLS, only=only).targets.items()
        if found.calls and (only is None or name in only)
    }
    return msgspec.json.encode(texts).decode()


PYTHON_DTYPES = Part(
    "python_dtypes",
    Dtypes,
    f"{_EXTRACT}.python_names:extract",
    packages=TRACES.packages,
    recorded=True,
    needs=_calls_on_the_pages,
)
