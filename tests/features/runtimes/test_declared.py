import operator

import pytest
import torch
import torch.nn.functional as F
from torch.fx.experimental.proxy_tensor import make_fx

from support.facts import observed_now
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import Environment
from torch_atlas.core.project import Project
from torch_atlas.features.op_sets.resolving import overloads_for, served_by_schema
from torch_atlas.features.operators.index import speller_of
from torch_atlas.features.runtimes.parts import DECLARED
from torch_atlas.features.runtimes.records import EAGER_FALLBACK, RUNTIMES
from torch_atlas.features.runtimes.standings import built_in_standings
from torch_atlas.store.recorded import find_recorded

pytestmark = pytest.mark.pinned


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_entry_is_counted_or_listed_and_is_of_the_pinned_version(catalog, runtime):
    standings = built_in_standings(catalog)[runtime]
    listed = {each.text for each in standings.resolved.unrecognised}
    for entry in standings.declared.op_set.entries:
        named = overloads_for(entry, speller_of(catalog)) or served_by_schema(catalog, entry)
        assert (entry.text in listed) != bool(named and standings.resolved.overloads.issuperset(named))
    environment = RUNTIMES[runtime].environment
    assert standings.declared.versions == (environment.pins if environment else {})


@pytest.mark.parametrize(
    ("runtime", "overload", "status", "more"),
    [
        ("onnx", "silu.default", "native", ()),
        ("executorch-portable", "silu.default", "reachable", ()),
        ("executorch-portable", "sym_size.int", "native", ()),
        ("executorch-portable", "view.default", "native", ()),
        ("executorch-portable", "linalg_vector_norm.default", "reachable", ()),
        ("xnnpack", "hardswish.default", "native", ()),
        ("xnnpack", "softplus.default", "missing", ("aten.gt.Scalar", "aten.log1p.default", "aten.where.self")),
        ("openvino", "geqrf.default", "missing", ("aten.geqrf.default",)),
        ("openvino", "conv2d.default", "reachable", ()),
        # Its backend traces with make_fx, which makes nothing functional.
        ("openvino", "sub_.Tensor", "missing", ("aten.sub_.Tensor",)),
        ("inductor", "fft_irfft.default", "reachable", ()),
        ("inductor", "linear.default", "reachable", ()),
        ("inductor", "upsample_nearest2d.vec", "reachable", ()),
        ("mps", "add.Tensor", "native", ()),
        ("mps", "upsample_bilinear2d.vec", "reachable", ()),
        ("mps", "scaled_dot_product_attention.default", "native", ()),
        ("mps", "linalg_inv.default", "reachable", ()),
        ("mps", "argwhere.default", "reachable", ()),
        ("mps", "linalg_eig.default", "missing", ("aten.linalg_eig.default",)),
    ],
)
def test_standings(catalog, runtime, overload, status, more):
    found = built_in_standings(catalog)[runtime].of(f"aten.{overload}")
    assert (found.status, found.lacking) == (status, more)


def test_inductors_fallbacks_are_told_from_its_lowerings(catalog):
    inductor = built_in_standings(catalog)["inductor"]
    assert (inductor.of("aten.add.Tensor").note, inductor.of("aten.linalg_qr.default").note) == ("", EAGER_FALLBACK)


def test_openvinos_list_applies_to_what_make_fx_leaves(catalog):
    x, weight, target = torch.ones(1, 2, 3, 3), torch.ones(2, 2, 1, 1), torch.tensor([0])
    table = torch._decomp.get_decompositions([torch.ops.aten.nll_loss_forward.default])
    for name, call in {
        "aten.conv2d.default": lambda: F.conv2d(x, weight),
        "aten.softplus.default": lambda: F.softplus(x),
        "aten.nll_loss.default": lambda: F.nll_loss(x[:, :, 0, 0], target),
    }.items():
        traced = {str(each.target) for each in make_fx(call, table)().graph.nodes if each.op == "call_function"}
        standings = built_in_standings(catalog)["openvino"]
        assert set(standings.of(name).lacking) == traced - standings.resolved.overloads - {str(operator.getitem)}


def test_inductor_falls_back_for_what_it_neither_lowers_nor_decomposes(catalog):
    inductor = built_in_standings(catalog)["inductor"]
    assert inductor.of("aten._fft_c2r.default").note == inductor.of("aten.polar.default").note == EAGER_FALLBACK
    # A compilation decomposes these, though export with its table does not.
    for name in ("aten.silu_backward.default", "aten.upsample_bilinear2d.default", "aten.sin_.default"):
        assert inductor.of(name).note != EAGER_FALLBACK and not inductor.of(name).lacking
    assert inductor.takes_unlisted("mine.op.default") and not inductor.takes_unlisted("higher_order.run_const_graph")


@pytest.mark.slow
def test_what_torch_itself_declares_is_as_recorded(facts):
    assert observed_now(DECLARED, "mps") == facts.get(DECLARED, "mps")


def test_a_runtimes_recording_holds_on_any_torch_and_that_of_torchs_own_only_stands_in():
    other = Environment("2.9.1", "0" * 40)
    found = (find_recorded(DECLARED, DECLARED.request(name, Project()), other) for name in ("onnx", "inductor"))
    assert [(each.provenance.torch, each.provenance.stands_in) for each in found] == [
        ("2.13.0+cpu", False),
        ("2.13.0+cpu", True),
    ]
