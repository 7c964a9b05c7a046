import pytest
from axe_playwright_python.sync_playwright import Axe

from support.browser import PHONE
from support.sampling import THOROUGH

# One of each kind. A filter keeps the large tables short, as axe checks each cell in view.
PAGES = [
    "index.html",
    "manual/directives.html",
    "reference/ops/aten.silu.html",
    "reference/dtypes.html?q=avg_pool&dtype=bfloat16",
    "reference/tables/jit.html",
    "reference/matrix.html?q=linear",
    "reference/patterns/torch.nn.-linear--torch.nn.-leaky-re-l-u.html",
    "reference/python/torch.nn.-conv1d.html",
    "reference/runtimes.html?q=pool",
    "reference/glossary.html",
    "reference/engines.html",
    "reference/changes/compare.html?q=pool",
    "search.html?q=op+set",
    "reference/legend.html",
]
# Made of the same blocks as those.
MORE_PAGES = [
    "reference/operators/core.html?q=pool",
    "reference/moving-to-pt2e.html?q=conv1d",
    "reference/quantizers.html?q=linear",
    "reference/escapes.html?q=norm",
    "reference/changes/2.16.html",
    "reference/benchmarks.html?q=x86",
    "reference/backends/onednn.html?q=conv2d",
    "reference/registries/fixed.html",
    "reference/guide.html",
    "reference/changes.html",
]
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
BACKGROUND = "getComputedStyle(document.body).backgroundColor"


def faults(page):
    """In both colour schemes. Only the rules about colour can differ between them."""
    page.evaluate(UNFOLD)
    # axe checks no hidden row, but takes seconds to index them.
    page.evaluate("document.querySelectorAll('tr[hidden]').forEach(each => each.remove())")
    options = {"resultTypes": ["violations"], "preload": False}
    found = Axe().run(page, options=options).response["violations"]
    light = page.evaluate(BACKGROUND)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"light => {BACKGROUND} !== light && !document.getAnimations().length", arg=light)
    found += page.evaluate("async options => (await axe.run(options)).violations", options | {"runOnly": COLOUR_RULES})
    return [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in found]


@pytest.mark.parametrize("path", PAGES + MORE_PAGES * THOROUGH)
def test_axe_finds_nothing(page, served, path):
    page.goto(served + path)
    if path == "index.html":
        page.get_by_role("combobox").fill("silu")
        page.get_by_role("option").first.wait_for()
    assert faults(page) == []


@pytest.mark.slow
def test_axe_finds_nothing_on_an_op_set_page(page, project):
    project.write("ops.txt", "sigmoid\nmul\nsigmiod")
    project.settings |= {
        "atlas_op_sets": {"mine": "ops.txt"},
        "html_theme": "furo",
        "pygments_style": "a11y-high-contrast-light",
        "pygments_dark_style": "a11y-high-contrast-dark",
    }
    [file] = project.build().folder.glob("reference/*/mine.html")
    page.goto(file.as_uri())
    # The theme's own frame has two sidebars with no names. Ours mends that.
    assert [each for each in faults(page) if "sidebar-drawer" not in each[1]] == []


def test_no_page_is_wider_than_a_phone(desk):
    widths = {}
    for path in PAGES + MORE_PAGES:
        page = desk.open(path, PHONE["width"])
        page.evaluate(UNFOLD)
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert widths == dict.fromkeys(PAGES + MORE_PAGES, PHONE["width"])
