import pytest
import torch

from support.commands import atlas, atlas_json
from support.lookup_cases import CALLS, CASES, GUESSES, NEED_NO_GUESS, SEVERAL
from torch_atlas.calls.architectures import real_architectures
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import UnknownNameError
from torch_atlas.core.typed_calls import nearest_form, read_call
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.history.timeline import only_in_other_releases
from torch_atlas.features.operators.index import all_operators, speller_of
from torch_atlas.features.python_api.lookup import CallForms
from torch_atlas.site.operator_pages.command import read_query


@pytest.fixture(scope="module")
def catalog(facts):
    return Catalog(facts)


def shown(catalog, query):
    return [hit.name for hit in read_query(catalog, FEATURES, query).hits]


@pytest.mark.parametrize(("query", "expected"), [(query, operator) for query, _, operator in CASES])
def test_the_command_takes_every_spelling(catalog, query, expected):
    if expected:
        [hit] = read_query(catalog, FEATURES, query).hits
        assert (hit.name, hit.match == "guess") == (expected, query in GUESSES)
    else:
        with pytest.raises(UnknownNameError, match="There is no operator"):
            shown(catalog, query)


@pytest.mark.pinned
@pytest.mark.parametrize(("query", "expected"), SEVERAL.items())
def test_every_operator_of_a_text_is_shown(catalog, query, expected):
    assert shown(catalog, query) == expected


def exported(call, shape):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.names = {"torch": torch, "F": torch.nn.functional, "nn": torch.nn}
            self.layer = eval(call.removesuffix("(x)"), self.names) if call.startswith("nn.") else None

        def forward(self, x):
            return self.layer(x) if self.layer else eval(call, self.names | {"x": x})

    return torch.export.export(Model(), (torch.ones(shape),), strict=False)


def operators_in(program):
    return [str(node.target) for node in program.graph.nodes if isinstance(node.target, torch._ops.OpOverload)]


@pytest.mark.parametrize(("call", "shape"), CALLS.items())
def test_a_call_leads_to_what_export_records_for_it(catalog, call, shape):
    hits = read_query(catalog, FEATURES, call).hits
    # A comparison among the arguments only says that they hold a mask.
    inner = {"aten.gt.Scalar"} if "x > 0" in call else set()
    assert {hit.name for hit in hits} == set(operators_in(exported(call, shape))) - inner
    assert {(hit.match, hit.unseen) for hit in hits} == {("observed", ())}


@pytest.mark.parametrize(
    ("typed", "is_training"),
    [
        ("nn.BatchNorm2d(3)(x)", True),
        ("nn.BatchNorm2d(3, affine=False)(x)", True),
        ("nn.BatchNorm2d(3).train()(x)", True),
        ("nn.BatchNorm2d(3, affine=False).eval()(x)", False),
        ("nn.Dropout(0.1)(x)", True),
        ("nn.Dropout(0.1).eval()(x)", False),
        ("F.dropout(x, 0.1)", True),
        ("F.dropout(x, 0.1, False)", False),
    ],
)
def test_a_typed_call_is_answered_in_its_own_mode(catalog, typed, is_training):
    name, _, rest = typed.replace("F.", "nn.functional.").partition("(")
    form, unseen = nearest_form(CallForms(catalog)[f"api torch.{name}"], read_call(f"({rest}"))
    assert (form.arguments.get("training") != "False") == is_training
    assert not any(each.startswith("training") for each in unseen)


def test_a_printed_graph_gives_its_operators_and_not_the_calls_in_its_comments(catalog):
    program = exported("torch.linalg.vector_norm(F.unfold(x, 2).t()) + 1", (2, 4, 4))
    for printed in (program, program.graph, program.graph_module.code):
        assert shown(catalog, str(printed)) == operators_in(program)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this torch cannot trace")
def test_a_traced_graph_gives_its_operators(catalog):
    traced = torch.jit.trace(lambda x: x.sin().unfold(0, 1, 1), torch.ones(2))
    assert shown(catalog, str(traced.graph)) == ["aten.sin", "aten.unfold"]


def test_a_guess_has_no_verdict(small_file):
    text = atlas("op", "sigmiod", "--snapshot", small_file).stdout
    assert "guess" in text and "aten.sigmoid" in text and "Core" not in text
    record = atlas_json("op", "sigmiod", "--snapshot", small_file)
    assert (record["name"], record["match"]) == ("aten.sigmoid", "guess")
    assert {key for each in record["overloads"] for key in each} == {"name", "schema"}


def test_json_holds_every_operator_of_an_error_and_its_answer(small_file):
    error = "Could not run 'aten::silu.out' with arguments from the 'SparseCPU' backend, unlike aten::unfold.default"
    record = atlas_json("op", error, "--snapshot", small_file)
    assert (record["match"], [each["name"] for each in record["overloads"]]) == (
        "exact",
        ["aten.silu.out", "aten.unfold.default"],
    )
    assert [(each["name"], "to_dense" in each["text"]) for each in record["answers"]] == [("aten.silu.out", True)]


def test_an_operator_of_another_release_is_not_taken_for_a_typo(catalog):
    name = next(name for name in only_in_other_releases(catalog) if name not in all_operators(catalog))
    with pytest.raises(UnknownNameError, match=r"is not in torch .* It is in 2\."):
        shown(catalog, name)


def test_op_prints_the_promised_keys(small_file):
    default = atlas_json("op", "aten::silu", "--snapshot", small_file)["overloads"][0]
    assert (default["name"], default["schema"]) == ("aten.silu.default", str(torch.ops.aten.silu.default._schema))
    assert (default["core"], default["tables"]) == (False, ["decomp", "export", "inductor"])
    assert default["used_by"] == len(real_architectures().of("aten.silu.default").users) > 0
    assert "CPU" in default["dispatch_keys"]
    assert default["exports_to"][0] == ["aten.mul.Tensor", "aten.sigmoid.default"]
    assert "After export: aten.mul.Tensor, aten.sigmoid.default" in atlas("op", "silu", "--snapshot", small_file).stdout


@pytest.mark.parametrize(("query", "expected"), [(query, operator) for query, _, operator in CASES])
def test_an_op_set_reads_a_spelling_as_the_command_does_or_not_at_all(catalog, query, expected):
    assert speller_of(catalog).canonical(query) == (expected if query in NEED_NO_GUESS else None)


def test_a_text_past_a_limit_is_not_cut_in_silence(catalog):
    names = [name for name in all_operators(catalog) if name.startswith("aten.linalg_") or name.startswith("aten._for")]
    assert len(names) > 101
    for query, is_cut in [(names[:101], True), (["aten.silu", " " * 60_000, "aten.relu"], True), (names[:99], False)]:
        assert (
            any("may be left out" in each for each in read_query(catalog, FEATURES, " ".join(query)).remarks) == is_cut
        )
