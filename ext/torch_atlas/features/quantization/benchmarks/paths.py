"""The ways to run a Linear that need no engine of the old quantization stack."""

from typing import Literal, NamedTuple

Recipe = Literal[
    "float32", "bfloat16", "PT2E static", "PT2E dynamic", "torchao int8 dynamic", "torchao int8 weight-only"
]


class Path(NamedTuple):
    recipe: Recipe
    compiled: bool


#: By the name that ``--paths`` takes. Eager float32 is the baseline, and an eager PT2E model only simulates int8.
PATHS = {
    "float32-compiled": Path("float32", compiled=True),
    "bfloat16": Path("bfloat16", compiled=False),
    "bfloat16-compiled": Path("bfloat16", compiled=True),
    "pt2e-static": Path("PT2E static", compiled=True),
    "pt2e-dynamic": Path("PT2E dynamic", compiled=True),
    "int8-dynamic": Path("torchao int8 dynamic", compiled=False),
    "int8-dynamic-compiled": Path("torchao int8 dynamic", compiled=True),
    "int8-weight-only": Path("torchao int8 weight-only", compiled=False),
    "int8-weight-only-compiled": Path("torchao int8 weight-only", compiled=True),
}
