import pytest

from support.made_up import DECLINES, catalog_of, full
from torch_atlas.features.coverage.analysis import Coverage, Standing
from torch_atlas.features.decompositions.producers import producers
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.operators.records import Overload

GRAPHS = {
    "silu": ["sigmoid mul", "sigmoid mul cast"],
    "glu": ["silu mul"],
    "square": ["mul"],
    "mish": ["tanh mul"],
    "gelu": ["tanh square", "mul"],
    "ping": ["pong"],
    "pong": ["ping mul"],
    "identity": [""],
    "picky": ["mul", DECLINES],
    "untried": [],
    "wrapper": ["untried mul"],
    "doomed": ["untried erf"],
}


def coverage_of(*texts, graphs=GRAPHS, extra=()):
    return Coverage(catalog_of(graphs, *extra), OpSet("mine", tuple(map(OpSetEntry, texts))), "export")


def names(text):
    return tuple(map(full, text.split()))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mul", Standing("native")),
        ("square", Standing("reachable", names("square"))),
        ("identity", Standing("reachable", names("identity"))),
        ("glu", Standing("reachable", names("glu silu"), names("cast"), for_some_inputs=True)),
        ("tanh", Standing("missing", blockers=names("tanh"))),
        ("mish", Standing("missing", blockers=names("tanh"))),
        ("gelu", Standing("missing", blockers=names("tanh"), for_some_inputs=True)),
        ("ping", Standing("missing", blockers=names("ping"))),
        ("picky", Standing("missing", blockers=names("picky"), for_some_inputs=True)),
        ("wrapper", Standing("unknown", blockers=names("untried"))),
        ("doomed", Standing("missing", blockers=names("erf"))),
    ],
)
def test_standing(name, expected):
    assert coverage_of("mul", "sigmoid").standing(full(name)) == expected


def test_what_unlocks_most_comes_first():
    assert coverage_of("mul", "sigmoid").next_steps()[0] == (full("tanh"), list(names("gelu mish")))


def test_the_best_table_spares_native_overloads_and_useless_entries():
    assert coverage_of("mul", "sigmoid", "silu").useful_entries == list(names("glu identity square"))


def test_a_typo_is_listed_with_the_nearest_name():
    [entry] = coverage_of("mul", "sigmiod").unrecognised
    assert (entry.text, entry.nearest) == ("sigmiod", "aten.sigmoid")


VARIANTS = (
    Overload("aten.square.default", "", siblings=("aten.square.out", "aten.square_.default")),
    Overload("aten.square.out", "", "out", siblings=("aten.square.default",)),
    Overload("aten.square_.default", "", "inplace", siblings=("aten.square.default",)),
)


def test_an_out_variant_counts_for_its_functional_form_and_an_in_place_one_follows():
    coverage = coverage_of("square.out", extra=VARIANTS)
    assert coverage.standing("aten.square.default").status == "native"
    assert coverage.standing("aten.square_.default").status == "reachable"


def test_the_reverse_index_folds_variants():
    found = producers(
        catalog_of({"square": ["mul"], "square.out": ["mul copy_"], "square_": ["square copy_"]}, *VARIANTS)
    )
    assert found == {"aten.mul.default": {"export": ["aten.square.default"]}}
