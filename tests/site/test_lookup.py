import json
from collections import defaultdict
from itertools import islice

import pytest
from playwright.sync_api import expect

from support.lookup_cases import CALLS, CASES, GUESSES, NO_ENGINE, SEVERAL
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.lookup import Leads, Lookup
from torch_atlas.feature_list import FEATURES, OBJECT_TYPES
from torch_atlas.features.operators.index import all_overloads

RESULTS = "[role=option] b"
FIRST_PLACES = """(names) => {
  const { search } = atlasSearcher(atlasRules, atlasIndex);
  const entries = JSON.parse(names).map((name) => search(name).next().value.entry);
  return JSON.stringify(entries.map(({ kind, name, page, anchor }) => [kind, name, page, anchor]));
}"""
SEARCH = """([queries, count]) => {
  const { search } = atlasSearcher(atlasRules, atlasIndex);
  const described = ({ entry, match, line, form, unseen }) =>
    [entry.kind, entry.name, match, line ?? "", form?.label ?? null, unseen ?? []];
  return JSON.stringify(JSON.parse(queries).map((query) => [...search(query).take(count)].map(described)));
}"""
#: For each text that is put into the box, the first name in the list and how the first row matches.
FIRST_ROWS = """(box, queries) => queries.map((query) => {
  box.value = query.replace(/[\\r\\n]+/g, " ");
  box.dispatchEvent(new Event("input"));
  const [name, row] = ["[role=option] b", "[role=option]"].map((each) => document.querySelector(each));
  return [name?.textContent ?? "", row?.dataset.match];
})"""


@pytest.fixture(scope="module")
def catalog(full_facts):
    return Catalog(full_facts, whole_site=True)


@pytest.fixture(scope="module")
def lookup(full_site, catalog):
    kinds = {kind: each.matching for kind, each in OBJECT_TYPES.items()}
    return Lookup(full_site.inventory(), kinds, Leads(FEATURES, catalog))


def in_python(lookup, queries, count):
    return [
        [
            [hit.kind, hit.name, hit.match, hit.line, hit.form and hit.form.label, list(hit.unseen)]
            for hit in islice(lookup.search(query), count)
        ]
        for query in queries
    ]


def in_browser(page, queries, count):
    # As one string: Playwright takes seconds to pass thousands of lists.
    return json.loads(page.evaluate(SEARCH, [json.dumps(queries), count]))


def test_python_ranks_every_case_as_the_browser_does(desk, lookup):
    queries = [*(query for query, _, _ in CASES), *SEVERAL, *CALLS]
    assert in_browser(desk.page, queries, 30) == in_python(lookup, queries, 30)
    shown = desk.box.evaluate(FIRST_ROWS, [query for query, _, _ in CASES])
    for (query, first, _), (name, match) in zip(CASES, shown, strict=True):
        assert name == (first or ""), query
        assert not first or (match == "guess") == (query in GUESSES), query


def test_every_name_with_a_page_leads_first_to_that_page(desk, lookup, full_site):
    places, kinds = full_site.inventory(), defaultdict(set)
    for kind, name in places:
        kinds[name].add(kind)
    assert {"api", "op", "pattern"} <= set().union(*kinds.values())
    # Objects of several kinds may share a name. They then come one after the other, the Python name first.
    for count in set(map(len, kinds.values())):
        names = [name for name in kinds if len(kinds[name]) == count]
        found = in_browser(desk.page, names, count)
        assert found == in_python(lookup, names, count)
        for name, hits in zip(names, found, strict=True):
            assert {tuple(hit[:3]) for hit in hits} == {(kind, name, "exact") for kind in kinds[name]}
            assert "api" not in kinds[name] or hits[0][0] == "api"
    for kind, name, path, anchor in json.loads(desk.page.evaluate(FIRST_PLACES, json.dumps(list(kinds)))):
        assert places[kind, name] == f"{path}#{anchor}" if anchor else places[kind, name].partition("#")[0] == path


def test_both_read_observed_calls_aliases_and_dispatch_errors_alike(desk, lookup, catalog):
    leads = Leads(FEATURES, catalog)
    queries = [form.label for forms in leads.forms.values() for form in forms if "(" in form.label][::7]
    queries += leads.aliases
    for name in list(all_overloads(catalog))[::40]:
        keys = "CPU", "CUDA", "XLA", "QuantizedCPU", "QuantizedCUDA", "SparseCPU", "NestedTensorCPU"
        printed = name.removesuffix(".default").replace(".", "::", 1)
        queries += (f"Could not run '{printed}' with arguments from the '{key}' backend" for key in keys)
        queries += (f"Operator torch._ops.{name} is not in Core ATen opset", f"operator '{name}' is not functional")
    assert in_browser(desk.page, queries, 1) == in_python(lookup, queries, 1)


def test_a_match_a_mapping_and_a_guess_look_different_and_a_guess_has_no_verdict(desk):
    desk.search("F.unfold")
    rows = {
        "exact": desk.page.locator("[data-match=exact]", has_text="torch.nn.functional.unfold"),
        "observed": desk.page.locator("[data-match=observed]", has_text="aten.im2col"),
        "guess": desk.page.locator("[data-match=guess]", has=desk.page.get_by_text("aten.unfold", exact=True)),
    }
    for word, row in rows.items():
        expect(row.locator(".atlas-match")).to_contain_text(word)
    look = "each => ['borderStyle', 'backgroundColor'].map(name => getComputedStyle(each)[name]).join()"
    assert len({row.locator(".atlas-match").evaluate(look) for row in rows.values()}) == 3
    expect(rows["observed"]).to_contain_text("not core")
    expect(desk.page.locator("[data-match=guess] small")).to_have_count(0)
    desk.search("torch.Tensor")
    expect(desk.page.get_by_role("option").first).to_have_attribute("data-match", "guess")


def test_all_the_operators_of_a_long_list_are_shown(desk, catalog):
    names = [name for name in all_overloads(catalog) if name.startswith("aten.")][::100]
    assert len(names) > 12
    desk.search(f"Unsupported operators: {names}")
    expect(desk.page.locator(RESULTS)).to_have_text(names)


def test_the_script_takes_its_rules_from_the_index(page, served, full_site):
    index = (full_site.folder / "_atlas/lookup-index.js").read_text()
    rule = 'atlasRules.rewrites.push({pattern: "^swish$", replacement: "silu"});'
    page.route("**/lookup-index.js", lambda route: route.fulfill(body=index + rule, content_type="text/javascript"))
    page.goto(f"{served}index.html")
    page.get_by_role("combobox").fill("swish")
    expect(page.locator(RESULTS).first).to_have_text("aten.silu")


def test_a_message_gives_its_operator_and_engine_with_their_verdicts(desk):
    desk.search(NO_ENGINE)
    expect(desk.page.locator(RESULTS)).to_have_text(["quantized.conv2d_prepack", "none"])
    expect(desk.page.get_by_role("option").nth(1)).to_contain_text("no engine is selected")
    desk.search("silu")
    expect(desk.page.get_by_role("option").first).to_contain_text("not core · export leaves mul.Tensor, sigmoid")


def test_it_works_by_keyboard_under_a_sub_path(page, served):
    page.goto(f"{served}reference/ops/aten.abs.html")
    page.keyboard.press("/")
    page.wait_for_selector(".atlas-lookup[data-ready]")
    page.keyboard.type("aten.sil")
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(f"{served}reference/ops/aten.silu_.html")


def test_the_search_page_finds_objects(desk):
    page = desk.open("search.html?q=aten.hardswish")
    expect(page.locator("#search-results a[href*='ops/aten.hardswish.html']").first).to_be_visible()
