import pytest
from msgspec.structs import replace

from torch_atlas.calls.patterns import Pattern
from torch_atlas.features.quantization.patterns.index import differences
from torch_atlas.features.quantization.patterns.records import DType, DTypeConfig, PatternConfig

BASE = PatternConfig(Pattern("a"), (DTypeConfig(DType("qint8")),), "shared")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"dtype_configs": BASE.dtype_configs * 2}, []),
        ({"dtype_configs": (DTypeConfig(DType("quint8")),)}, ["dtypes"]),
        ({"dtype_configs": (DTypeConfig(DType("qint8"), dynamic=True),)}, ["dtypes"]),
        ({"dtype_configs": (DTypeConfig(DType("qint8", {"quant_min_lower_bound": -127})),)}, ["constraints"]),
        ({"observation_type": "own"}, ["observation type"]),
        ({"fields": {"root_module": "b"}}, ["other fields"]),
    ],
)
def test_what_two_backends_disagree_about(change, expected):
    assert differences([BASE, replace(BASE, **change)]) == expected
