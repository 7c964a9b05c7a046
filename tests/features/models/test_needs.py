from torch_atlas.features.models.needs import ranked_needs
from torch_atlas.features.models.records import ExportedModel, Use
from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.op_sets.resolving import Resolved

ADD, SIN = "aten.add.Tensor", "aten.sin.default"


def test_an_operator_completes_no_model_that_also_lacks_a_dtype():
    op_set = Resolved(frozenset([ADD]), (), entries={ADD: [OpSetEntry(ADD, dtypes=("float32",))]})
    models = {
        dtype: ExportedModel(uses={ADD: Use({"": 1}, dtypes={dtype: ""}), SIN: Use({"": 2})})
        for dtype in ("float32", "float64")
    }
    [need] = ranked_needs(models, op_set)
    assert (need.name, need.calls, need.completes) == (SIN, {"float32": 2, "float64": 2}, ["float32"])
