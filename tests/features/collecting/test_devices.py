"""Collects from a second device with planted faults. See support/toy_device.py for what they are."""

import getpass
import json
import platform
import re

import pytest

from support.commands import atlas, atlas_json, python, refusal
from support.facts import live_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of
from torch_atlas.core.project import Project
from torch_atlas.document.elements import Table, walk
from torch_atlas.document.plain import plain
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.devices.pages import pages

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

FAULTY = ("erf", "atan", "asinh", "tanh", "tan", "log2", "cumsum")
SOUND = ("aten.sin.default", "aten.arange.default", "nn.LayerNorm", "nn.Dropout", "aten.sort.default")
TOY = ("collect", "--device", "toy", "--import", "toy_device")
ONLY = ("--only", *(f"aten.{each}.default" for each in FAULTY), *SOUND)


@pytest.fixture(scope="module")
def report(folder):
    # In a process that cannot import Sphinx.
    script = "import sys; sys.modules['sphinx'] = None; from torch_atlas.cli.main import main; sys.exit(main())"
    done = python("-c", script, *TOY, *ONLY, "-o", "toy.json", cwd=folder, env={"TOY_FAULTS": "1"})
    assert re.search(r"running calls on toy... (\d+) of \1", done.stderr)
    return folder / "toy.json"


def tables_of(report):
    facts = live_facts(Project().with_settings(reports={"one": str(report)}))
    [page] = pages(Catalog(facts, additions_of(FEATURES)))
    tables = (each for each in walk(page.blocks) if isinstance(each, Table))
    return [[list(map(plain, row.cells)) for row in table.rows if not row.key.startswith("torch.")] for table in tables]


def test_its_page_shows_exactly_the_planted_faults(report):
    faults, modes, _ = tables_of(report)
    reals = "float32, float16, bfloat16"
    assert sorted((name, dtypes[: len(reals)], way, said[:22]) for name, dtypes, way, said in faults) == [
        ("aten.asinh.default", "float32", "forward", "differs from the CPU b"),
        ("aten.atan.default", "bfloat16", "forward", 'raises RuntimeError: "'),
        ("aten.erf.default", reals, "forward", "raises NotImplementedE"),
        ("aten.log2.default", "int32", "forward", "crashes It crashes: th"),
        ("aten.tan.default", "float16", "forward", "crashes It crashes: th"),
        ("aten.tanh.default", reals, "backward", "differs from the CPU b"),
    ]
    assert [row[:2] for row in modes] == [["aten.cumsum.default", "Deterministic mode"]]


def test_no_python_name_fails_but_for_a_planted_fault(report):
    results = json.loads(report.read_text())["on_device"]
    facts = live_facts(Project().with_settings(reports={"one": str(report)}))
    [page] = pages(Catalog(facts))
    named = {row.key for each in walk(page.blocks) if isinstance(each, Table) for row in each.rows if row.key}
    assert {name.removesuffix(".default").rpartition(".")[2].lower() for name in named} == set(FAULTY)
    assert len(results) > len(FAULTY) + len(SOUND)


@pytest.mark.parametrize(("operator", "lost"), [("tan", "float16"), ("log2", "int32")])
def test_a_crash_or_a_spoilt_context_costs_one_cell(report, operator, lost):
    [overload] = atlas_json("op", f"aten.{operator}.default", "--report", report)["overloads"]
    expected = {dtype: "matches" if each == "runs" else each for dtype, each in overload["dtypes"].items()}
    assert overload["devices"] == {"toy": expected | {lost: "raises", "float64": "not-run"}}


def test_the_card_has_the_device_and_the_strip_keeps_what_is_declared(report):
    shown = " ".join(atlas("op", "aten.log2.default", "--report", report).stdout.split())
    assert "Dtypes on toy: matches the CPU float32, float16, bfloat16, int64, int8, bool, complex64;" in shown
    assert "crashes int32; no such dtype there float64" in shown
    assert "- CUDA - declared: float64" in shown and "- toy, reported" in shown
    assert "unusable after RuntimeError: toy error: device-side assert triggered" in shown
    assert "Autocast: float32 inputs give float32" in shown


def test_a_python_call_has_its_results_and_what_was_not_collected_has_none(report):
    calls = atlas_json("api", "nn.LayerNorm", "--report", report)["calls"]
    assert [each["devices"]["toy"]["float16"] for each in calls if each["devices"]] == ["matches"]
    assert atlas_json("op", "relu", "--report", report)["overloads"][0]["devices"] == {}


def test_the_name_of_a_kernel_leads_to_its_operator(report):
    [answer] = atlas_json("op", "\"toy_k17\" not implemented for 'BFloat16'", "--report", report)["answers"]
    assert answer["name"] == "aten.atan" and "guess" not in answer
    assert "By the report on toy, its kernel there has no code for BFloat16" in answer["text"]


def test_the_file_names_the_hardware_and_nothing_of_this_machine(report):
    text = report.read_text()
    environment = json.loads(text)["environment"]
    assert (environment["device"], environment["hardware"], environment["torch"]) == ("toy", "Toy 9000", "2.13.0+cpu")
    assert "See toy_device.py" in text
    assert not re.search(rf"/tmp|{report.parent.name}|\b({getpass.getuser()}|{re.escape(platform.node())})\b", text)
    assert list(report.parent.glob("*.unfinished")) == []


def test_reports_that_disagree_are_both_shown_and_the_check_finds_each_cell(report, folder):
    only = "--only", "aten.asinh.default", "aten.tanh.default"
    atlas(*TOY, *only, "-o", "sound.json", "--check", report, cwd=folder)
    both = atlas_json("op", "aten.asinh.default", "--report", report, "--report", folder / "sound.json")
    devices = both["overloads"][0]["devices"]
    assert {name: each["float32"] for name, each in devices.items()} == {"toy": "differs", "toy-2": "matches"}
    done = atlas(*TOY, *only, "--check", "sound.json", cwd=folder, env={"TOY_FAULTS": "1"}, status=1)
    assert "aten.asinh.default in float32 worked, and now: differs by up to 0.01" in done.stdout
    assert re.search(r"aten.tanh.default in float32 backward, .* worked, and now: differs", done.stdout)


def test_a_site_has_the_page_and_the_layers_of_a_device(project, report):
    project.settings["atlas_reports"] = [str(report)]
    site = project.build()
    assert "Toy 9000" in site.text("reference/devices/toy")
    assert "toy backward, reported" in site.text("reference/dtypes")
    assert site.broken_links() == []


def test_a_device_that_is_not_there_is_refused_and_leaves_no_file(tmp_path):
    said = refusal("collect", "--device", "cuda", "-o", "gpu.json", "--only", "sin", cwd=tmp_path)
    assert "cannot put a tensor on 'cuda'" in said and "--import MODULE" in said
    assert list(tmp_path.iterdir()) == []
