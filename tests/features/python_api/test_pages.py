import pytest
from msgspec.structs import replace

from support.page_scripts import run_scripts
from support.sampling import drawn
from support.sites import text_of
from torch_atlas.calls.call import Call
from torch_atlas.document.plain import plain
from torch_atlas.features.operators.phrases import operator_path
from torch_atlas.features.python_api.index import CALLS, PUBLIC_NAMES
from torch_atlas.features.python_api.phrases import api_path, outcome_line, stage_text
from torch_atlas.features.python_api.records import RECORDED, ExportPath, TriedCall
from torch_atlas.observe.backward import Backward

pytestmark = pytest.mark.pinned

STAGES = ("Export records", "run_decompositions({}) leaves", "The default table leaves")


def shown(page):
    """The operators of each stage, and the script, as a reader sees them."""
    # A path that is too long for the card is whole below it.
    terms = "(//dl[contains(@class, 'atlas-card')]/dt | //section[h2[starts-with(., 'The ordinary call')]]//dt)"
    values = [
        each for label in STAGES for each in page.xpath(f"{terms}[.=$label]/following-sibling::dd[1]", label=label)[-1:]
    ]
    stages = [[text_of(link) for link in each.xpath(".//a")] for each in values if "raises" not in text_of(each)[:10]]
    return stages, page.xpath("//h2[starts-with(., 'Reproduce it')]/following::pre")[0].text_content()


@pytest.mark.slow
def test_the_script_on_a_page_gives_the_operators_on_it(full_site, facts):
    names = drawn([name for name, each in facts.get(CALLS).targets.items() if each.calls], 10, 60)
    stages, scripts = zip(*(shown(full_site.page(f"reference/{api_path(name)}")) for name in names), strict=True)
    printed = {
        name: [sorted(each) for each in result[0]] for name, result in zip(names, run_scripts(scripts), strict=True)
    }
    assert printed == dict(zip(names, stages, strict=True))


def test_a_page_links_to_pytorchs_own_and_to_its_patterns_and_back(full_site):
    links = set(full_site.page("reference/python/torch.nn.-batch-norm2d").xpath("//*[@role='main']//@href"))
    assert "https://docs.pytorch.org/docs/2.13/search.html?q=torch.nn.BatchNorm2d" in links
    assert {
        "../patterns/torch.nn.-batch-norm2d.html",
        "../patterns/torch.nn.-conv2d--torch.nn.-batch-norm2d.html",
    } <= links
    assert "F.linear records aten.linear.default" in full_site.text("reference/patterns/torch.nn.functional.linear")


@pytest.mark.parametrize(
    ("operator", "opening", "callers"),
    [
        ("aten.silu", "F.silu: Apply the Sigmoid Linear Unit", ["nn.SiLU"]),
        ("aten.im2col", "For F.unfold: Extract sliding local blocks", ["nn.Unfold"]),
        ("aten.unfold", "Tensor.unfold: Returns a view", []),
        ("aten.upsample_bilinear2d", "", ["F.interpolate (size=(4, 4), mode='bilinear')"]),
        ("aten.sum", "torch.sum: Returns the sum", ["as .dim_IntList", "torch.sum (no dim, keepdim=False)"]),
        ("aten.native_layer_norm", "For F.layer_norm: Apply Layer Normalization", []),
        ("aten.silu_backward", "In the backward of F.silu", []),
        ("aten.mse_loss", "F.mse_loss: ", []),
        ("aten.index", "Overload", ["Tensor.__getitem__"]),
        ("prims.svd", "Returns the SVD of a matrix", []),
    ],
)
def test_an_operator_says_what_it_does_and_who_calls_it(full_site, operator, opening, callers):
    first_screen = full_site.page(f"reference/{operator_path(operator)}").xpath(
        "//h1/following-sibling::div/*[not(self::nav)]"
    )
    said = " ".join(map(text_of, first_screen))
    assert said.startswith(opening)
    assert [each for each in callers if each not in said] == []


@pytest.mark.slow
def test_the_role_links_to_a_page_and_a_name_with_no_observation_says_so(project, small, facts):
    public, names = facts.get(PUBLIC_NAMES), ("torch.nn.functional.silu", "torch.sigmoid")
    public_names = replace(public, names={name: public.names[name] for name in names})
    project.use(replace(small, public_names=public_names, calls=facts.get(CALLS).restricted(names[:1])))
    project.page("mine", ":atlas:api:`torch.nn.functional.silu` :atlas:api:`F.silu` :atlas:api:`~torch.sigmoid`")
    site = project.build()
    links = site.page("mine").xpath("//*[@role='main']//p/a/@href")
    assert [each.partition("#")[0] for each in links] == [
        f"reference/python/{each}.html" for each in (names[0], *names)
    ]
    assert ("api", names[0]) in site.inventory()
    assert "not run It was not observed." in site.text("reference/python/torch.sigmoid")
    assert site.broken_links() == []


@pytest.mark.parametrize(
    ("outcome", "mark", "line"), [("crashes", "raises", "raises"), ("hangs", "not run", "did not finish")]
)
def test_a_crash_of_export_counts_as_raising_and_a_hang_shows_nothing(outcome, mark, line):
    tried = TriedCall(Call("torch.f"), ExportPath(outcome, "It ended."), Backward())
    assert mark in plain(stage_text(None, tried, RECORDED))
    assert outcome_line(tried) == f"export {line}"
