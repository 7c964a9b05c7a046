"""The full site against the live registries."""

import inspect
import json
import pkgutil
import re
import statistics
import sys
import textwrap
from functools import cache
from typing import NamedTuple

import pytest
import torch
import torch._decomp.decompositions_for_jvp
import torch._inductor.decomposition
import torch.ao.quantization.backend_config.utils
import torch.jit._decompositions
from torch.ao.quantization.fx.quantize_handler import _get_pattern_to_quantize_handlers

from support.commands import ROOT, atlas, sphinx
from support.real_export import find
from support.sites import rewritten, text_of
from torch_atlas.core.project import BUILTIN_BACKENDS
from torch_atlas.document.urls import slug

TABLES = {
    "decomp": lambda: torch._decomp.decomposition_table,
    "export": torch.export.default_decompositions,
    "inductor": torch._inductor.decomposition.select_decomp_table,
    "jvp": lambda: torch._decomp.decompositions_for_jvp.decomposition_table_for_jvp,
}


def live_config(backend):
    return pkgutil.resolve_name(f"torch.ao.quantization.backend_config.{backend}:get_{backend}_backend_config")()


def live_aten():
    names = (name.replace("::", ".") for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::"))
    return {(full := name if name.count(".") > 1 else f"{name}.default"): find(full) for name in names}


def live_item(name):
    return name.removeprefix("torch.Tensor.") if name.startswith("torch.Tensor.") else pkgutil.resolve_name(name)


@pytest.mark.parametrize("backend", BUILTIN_BACKENDS)
def test_every_pattern_is_there_once_with_its_values(full_site, backend):
    configs = live_config(backend).configs
    by_pattern = {each.pattern: each for each in configs if each.pattern is not None}
    rows = full_site.rows(f"reference/backends/{backend}")
    assert len(rows) == len({row[0] for row in rows}) == len(configs)
    for name, dtypes, observation, fields in (row for row in rows if "any input" not in row[0]):
        items = tuple(map(live_item, name.split(" → ")))
        config = by_pattern.pop(items if len(items) > 1 else items[0])
        assert observation == config.observation_type.name
        shown = re.findall(r"\b(input|output|weight|bias) (q\w*int\w+|float\d+)", dtypes)
        roles = ("input", "output", "weight", "bias")
        live = [(role, getattr(each, f"{role}_dtype")) for each in config.dtype_configs for role in roles]
        assert shown == [(role, str(dtype).removeprefix("torch.")) for role, dtype in live if dtype]
        assert len(re.findall(r"float\d+, dynamic", dtypes)) == sum(
            bool(each.is_dynamic) for each in config.dtype_configs
        )
        for label, field in {
            "root": "root_module",
            "QAT": "qat_module",
            "reference": "reference_quantized_module",
            "fused": "fused_module",
        }.items():
            found = re.search(rf"\b{label}: (\S+)", fields)
            assert (found and pkgutil.resolve_name(found[1])) is getattr(config, field)
    assert by_pattern == {}


def test_the_matrix_and_the_match_order_have_every_pattern(full_site):
    rows = full_site.rows("reference/matrix")
    for column, backend in enumerate(BUILTIN_BACKENDS, 1):
        assert sum(row[column] != "–" for row in rows) >= len(live_config(backend).configs)
    ranked = full_site.rows("reference/registries/fx-native", 1)
    assert len(ranked) == len(_get_pattern_to_quantize_handlers(live_config("native")))
    lengths = [row[0].count("→") for row in ranked]
    assert lengths == sorted(lengths, reverse=True)


@pytest.mark.parametrize("table", TABLES)
def test_every_table_entry_is_there_once(full_site, table):
    listed = [row[0] for row in full_site.rows(f"reference/tables/{table}")]
    live = {str(op) for op, _ in TABLES[table]().items()}
    assert len(listed) == len(set(listed))
    assert {name for name in listed if name.startswith("aten.")} == {name for name in live if name.startswith("aten.")}


class Crawl(NamedTuple):
    broken_links: list
    #: The URLs of what a page loads from another host.
    foreign: list
    #: By the URL of each section on an operator's page, its listings and the value of its first field.
    sections: dict


@pytest.fixture(scope="module")
def crawl(full_site):
    """Parsing every page takes seconds, so it is done once."""
    foreign, sections = [], {}

    def visit(path, page):
        for each in page.iter("script", "link", "img"):
            url = each.get("href" if "stylesheet" in each.get("rel", "") else "src", "")
            foreign.extend([url] * url.startswith(("//", "http:", "https:")))
        for each in page.iter("section") if path.parent.name == "ops" else ():
            if each.get("id", "").count(".") == 2 and (first := each.find(".//dd")) is not None:
                listings = [pre.text_content() for pre in each.iter("pre")]
                sections[f"reference/ops/{path.name}#{each.get('id')}"] = listings, text_of(first)

    return Crawl(full_site.broken_links(visit), foreign, sections)


def test_every_overload_has_its_schema_tag_and_source(full_site, crawl):
    inventory, source_of = full_site.inventory(), cache(inspect.getsource)
    for name, op in live_aten().items():
        listings, first = crawl.sections[inventory["op", name]]
        assert listings[0] == str(op._schema)
        assert ("not core" not in first) == (torch.Tag.core in op.tags)
        function = inspect.unwrap(torch._decomp.decomposition_table.get(op, len))
        if inspect.isfunction(function):
            assert textwrap.dedent(source_of(function)).rstrip() in listings, name


def test_the_lists_hold_what_they_say(full_site):
    aten = live_aten()
    core = [row[0] for row in full_site.rows("reference/operators/core")]
    assert sorted(core) == sorted(name for name, op in aten.items() if torch.Tag.core in op.tags)
    quantized = {row[0] for row in full_site.rows("reference/operators/quantized")}
    assert quantized & aten.keys() == {
        name for name, op in aten.items() if op.has_kernel_for_dispatch_key(torch._C.DispatchKey.QuantizedCPU)
    }
    operators = [row[0] for row in full_site.rows("reference/operators")]
    assert len(operators) == len(set(operators))
    assert set(operators) >= {name.rpartition(".")[0] for name in aten}


def test_no_link_or_anchor_is_broken(crawl):
    assert crawl.broken_links == []


def test_no_file_holds_an_address_or_a_local_path_or_loads_from_another_host(full_site, crawl):
    assert crawl.foreign == []
    # One pattern with these as its alternatives would take ten times as long.
    texts = [each.encode() for each in (str(ROOT), sys.prefix, f"{full_site.source}/", "site-packages")]
    patterns = [re.compile(rb"at 0x[0-9a-f]{6}")]
    loading = re.compile(rb"""<(script|link|img)[^>]*(src|stylesheet" href)="(https?:)?//""")

    def is_unwanted(path):
        content = path.read_bytes()
        own = patterns if path.suffix == ".html" else [*patterns, loading]
        return any(each in content for each in texts) or any(each.search(content) for each in own)

    files = (path for path in full_site.folder.rglob("*") if ".doctrees" not in path.parts and path.is_file())
    assert list(filter(is_unwanted, files)) == []


def test_pages_are_small(full_site):
    assert statistics.median(path.stat().st_size for path in full_site.folder.glob("reference/ops/*")) < 60_000
    assert max(path.stat().st_size for path in full_site.folder.rglob("*.html")) < 1_000_000


def test_files_for_tools(full_site):
    files = full_site.folder / "_atlas"
    assert (files / "default_backend_config.txt").read_text() == atlas("backend-config", "native").stdout
    assert "GetDecompositionMapping" in (files / "decomposition_registry_util.cpp").read_text()
    printed = json.loads(
        atlas("op", "silu", "--json").stdout,
        object_hook=lambda found: {key: each for key, each in found.items() if key not in ("call", "script")},
    )
    assert json.loads((files / "ops/aten.silu.json").read_text()) == printed
    assert json.loads((files / "snapshot.schema.json").read_text())["title"] == "torch-atlas snapshot"
    patterns = {each["pattern"] for each in json.loads(full_site.download("matrix", "json"))}
    assert len(patterns) == len(full_site.rows("reference/matrix"))
    assert "(https://example.org/en/latest/reference/matrix.html)" in (full_site.folder / "llms.txt").read_text()
    assert (
        "https://example.org/en/latest/reference/ops/aten.silu.html" in (full_site.folder / "sitemap.xml").read_text()
    )
    assert "export leaves" in full_site.page("reference/ops/aten.silu").xpath("//meta[@name='description']/@content")[0]


def test_source_is_credited_and_linked_at_its_lines(full_site):
    page = full_site.page("reference/ops/aten.silu")
    lines, first = inspect.getsourcelines(
        inspect.unwrap(torch._decomp.decomposition_table[torch.ops.aten.silu.default])
    )
    assert any(
        url.endswith(f"/torch/_decomp/decompositions.py#L{first}-L{first + len(lines) - 1}")
        for url in page.xpath("//@href")
    )
    assert "BSD 3-Clause" in text_of(page)
    assert page.xpath("//div[@class='atlas-graph']//a/@href")[0] == "aten.sigmoid.html#aten.sigmoid.default"


def test_an_operator_of_other_releases_keeps_a_page(full_site):
    [gone] = full_site.page("reference/operators").xpath("//details[contains(summary, 'other releases')]")
    assert "Not in this torch. It exists" in full_site.text(f"reference/ops/{slug(text_of(gone.find('.//code')))}")


def test_a_second_build_rewrites_no_page_and_does_not_import_torch(full_site, tmp_path):
    # A torch that cannot be imported, in the build and in any child.
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['torch._C'] = None")
    before = full_site.times()
    env = {"SITE_URL": "https://example.org/en/latest/", "PYTHONPATH": str(tmp_path)}
    assert (
        "0 added, 0 changed, 0 removed"
        in sphinx(full_site.source, full_site.folder, "-W", process=True, env=env).stdout
    )
    # Sphinx writes its own search page in every build.
    assert rewritten(before, full_site.times()) <= {"search.html"}
