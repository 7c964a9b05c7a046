import pytest

from support.made_up import traces_of
from torch_atlas.calls.call import Call, Change
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.plain import plain
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.export.verdicts import advice, after_export, one_line, takes_only_quantized
from torch_atlas.features.operators.index import all_overloads
from torch_atlas.observe.exports import EXPORT, Export
from torch_atlas.site.operator_pages.json_record import operator_record

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def catalog(full_facts):
    return Catalog(full_facts)


def said(catalog, part, name, traces=None):
    found = part(catalog, all_overloads(catalog)[name], traces or catalog.facts.get(TRACES))
    return found if isinstance(found, str) else plain(found, full_names=True)


def test_there_is_no_advice_where_export_is_unknown_or_raises(catalog):
    traces = catalog.facts.get(TRACES)
    unknown = [
        name
        for name, each in all_overloads(catalog).items()
        if not takes_only_quantized(each) and all(result.error for _, result in traces.exports(name)[:1])
    ]
    assert len(unknown) > 243
    assert [name for name in unknown if said(catalog, advice, name)] == []


@pytest.mark.parametrize("name", ["aten.miopen_convolution_transpose.default", "aten.cudnn_grid_sampler.default"])
def test_another_vendors_kernel_is_unknown(catalog, name):
    assert said(catalog, after_export, name).endswith("unknown: another vendor's kernel, declared only for CUDA")


def test_a_verdict_names_the_arguments_that_overturn_it(catalog):
    first, *others = said(catalog, after_export, "aten.batch_norm.default").split("; ")
    assert first == "aten._native_batch_norm_legit_no_training.default"
    [without_statistics] = (each for each in others if "running_var=None, training=True" in each)
    assert without_statistics.endswith(": aten._native_batch_norm_legit.no_stats")
    assert "train)" in said(catalog, one_line, "aten.dropout.default")


def test_a_call_that_works_does_not_stand_in_for_an_ordinary_call_that_raises(catalog):
    name = "aten.median.default"
    half = Call(name, {"self": "f16[2]"}, differs=(Change("dtype", value="float16"),))
    traces = traces_of(
        EXPORT, (Call(name, {"self": "f32[2]"}), Export("raises", "No.")), (half, Export("runs", operators=(name,)))
    )
    assert said(catalog, after_export, name, traces).endswith("export raises; with float16: stays as it is")
    assert "export raises (varies with float16)" in said(catalog, one_line, name, traces)
    assert said(catalog, advice, name, traces) == ""
    [record] = operator_record(catalog, "aten.median", [all_overloads(catalog)[name]], traces)["overloads"]
    assert [each["differs"] for each in record["exports"]] == ["", "float16"]


def test_a_size_comes_from_dynamic_shapes_and_needs_no_kernel(catalog):
    assert said(catalog, after_export, "aten.sym_size.int").endswith("with dynamic shapes: stays as it is")
    assert said(catalog, advice, "aten.sym_size.int").startswith("It comes from dynamic shapes")
    for name in ("sym_size.int", "sym_numel.default", "sym_stride.int", "sym_storage_offset.default"):
        assert "no kernel is needed" in said(catalog, advice, f"aten.{name}")


@pytest.mark.parametrize(
    ("name", "for_cpu"),
    [
        ("quantized.linear.default", "quantized.linear_dynamic.default"),
        ("quantized.linear_relu.default", "quantized.linear_relu_dynamic.default"),
        ("quantized.conv2d.new", "quantized.conv2d_dynamic.default"),
        ("quantized.add.default", ""),
    ],
)
def test_a_kernel_for_quantized_tensors_points_to_those_for_the_cpu(catalog, name, for_cpu):
    text = said(catalog, advice, name)
    assert "cannot run on a float tensor" in text
    assert text.partition("packed weights: ")[2].startswith(for_cpu)
    assert ("packed weights" in text) == bool(for_cpu)
