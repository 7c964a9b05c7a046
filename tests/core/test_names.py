import pytest

from torch_atlas.core.names import overload_from_schema


@pytest.mark.parametrize(
    ("schema", "name"),
    [("aten::silu(Tensor self) -> Tensor", "aten.silu.default"), ("aten::add.out(float a=0.5)", "aten.add.out")],
)
def test_a_schema_names_its_overload(schema, name):
    assert overload_from_schema(schema) == name
