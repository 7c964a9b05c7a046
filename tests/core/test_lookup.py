import pytest
from hypothesis import given
from hypothesis import strategies as st

from torch_atlas.core.answers import CallForm
from torch_atlas.core.lookup import Leads, Lookup
from torch_atlas.core.name_index import is_typo
from torch_atlas.core.typed_calls import nearest_form, read_call
from torch_atlas.feature_list import OBJECT_TYPES

KINDS = {kind: each.matching for kind, each in OBJECT_TYPES.items()}


@given(st.text(max_size=30), st.text(max_size=30))
def test_a_qualified_name_is_found_in_any_text(before, after):
    lookup = Lookup([("op", "aten.add"), ("op", "aten.add_"), ("engine", "x86")], KINDS, Leads((), None))
    assert "aten.add_" in [hit.name for hit in lookup.search(f"Error {before} 'aten::add_' {after}")]


@pytest.mark.parametrize(
    ("typed", "meant", "expected"),
    [("sliu", "silu", True), ("siluu", "silu", True), ("slui", "silu", False), ("adx", "add", False)],
)
def test_a_typo_is_one_edit_in_a_short_name(typed, meant, expected):
    assert is_typo(typed, meant) is expected


@pytest.mark.parametrize(
    ("text", "positional", "keywords"),
    [
        ('(x, (1, 2), mode = "a, b)") + f(y)', ("x", "(1,2)"), {"mode": "'a,b)'"}),
        ("(g(a, k=1), a == b, d={'k': [1, 2]})", ("g(a,k=1)", "a==b"), {"d": "{'k':[1,2]}"}),
        ("(3, p=0.5).eval()(x, mask=m)", ("3",), {"p": "0.5", "training": "False", "mask": "m"}),
        ("(x, mode='bil", ("x",), {"mode": "'bil"}),
    ],
)
def test_the_arguments_of_a_call_are_read(text, positional, keywords):
    assert read_call(text)[:2] == (positional, keywords)


FORMS = [
    CallForm({"input": "x"} | arguments, label, "", "", (), ("input", "size", "factor", "mode"), ("mode='near'",))
    for label, arguments in {
        "ordinary": {"factor": "2"},
        "linear with corners": {"factor": "2", "mode": "'linear'", "corners": "True"},
        "linear": {"factor": "2", "mode": "'linear'"},
        "sized": {"size": "(8, 8)"},
        "sized in 3-D": {"size": "(8, 8, 8)"},
    }.items()
]


@pytest.mark.parametrize(
    ("typed", "label", "unseen"),
    [
        ("", "ordinary", ()),
        ("(x, factor=3)", "ordinary", ()),
        ("(x, None, 3, 'linear')", "linear", ()),
        ("(x, size=n, mode='linear', corners=True)", "linear with corners", ("size=n",)),
        ("(x, n)", "sized", ()),
        ("(x, [2, h, f(w, 1)])", "sized in 3-D", ()),
        ("(x, mode='linear', smooth=True)", "linear", ("smooth=True",)),
        ("(x, mode='near')", "ordinary", ()),
        ("(x, mode='lanczos')", "ordinary", ("mode='lanczos'",)),
        ("(x, mode=chosen)", "ordinary", ("mode=chosen",)),
    ],
)
def test_the_nearest_call_is_picked_and_says_what_it_lacks(typed, label, unseen):
    form, lacking = nearest_form(FORMS, read_call(typed))
    assert (form.label, lacking) == (label, unseen)
