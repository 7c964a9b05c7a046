"""Collects through functions with planted faults. See support/toy_runner.py for what they are."""

import json

import pytest
import torch

from support.commands import atlas, atlas_json, python, refusal
from support.facts import live_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.feature import additions_of
from torch_atlas.core.project import Project
from torch_atlas.document.elements import Table, walk
from torch_atlas.document.plain import plain, plain_blocks
from torch_atlas.feature_list import FEATURES
from torch_atlas.features.collecting.draft import Draft
from torch_atlas.features.runtimes import runtime_pages

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

ONLY = ("--only", "erf", "tan", "asinh", "sin", "relu", "aten.linear")
MODELS = """
import torch

class Model(torch.nn.Sequential):
    def __init__(self, last):
        super().__init__(torch.nn.Linear(4, 4))
        self.last = last

    def forward(self, x):
        return self.last(self[0](x))

plain = lambda: (Model(torch.relu).eval(), (torch.randn(2, 4),))
with_erf = lambda: (Model(torch.erf).eval(), (torch.randn(2, 4),))
"""


def collect(folder, function, *arguments, **options):
    return atlas("collect", "--runner", f"npu=toy_runner:{function}", *arguments, cwd=folder, **options)


@pytest.fixture(scope="module")
def report(folder):
    done = collect(folder, "faulty", *ONLY, "-o", "npu.json")
    assert "It fails on aten.asinh.default, aten.erf.default, aten.tan.default, torch." in done.stdout
    return folder / "npu.json"


def test_its_page_shows_exactly_the_planted_faults(report):
    facts = live_facts(Project().with_settings(reports={"one": str(report)}))
    catalog = Catalog(facts, additions_of(FEATURES), whole_site=True)
    blocks = list(runtime_pages._runner_blocks(catalog, "npu", runtime_pages.runners_of(catalog)["npu"]))
    [table] = [each for each in walk(blocks) if isinstance(each, Table)]
    assert {(row.key, plain(row.cells[2])[:32]) for row in table.rows if row.key.startswith("aten.")} == {
        ("aten.erf.default", "raises NotImplementedError: no k"),
        ("aten.asinh.default", "differs from eager by up to 1"),
        ("aten.tan.default", "raises It crashes: the process w"),
    }
    assert {row.key.rpartition(".")[2] for row in table.rows if row.key.startswith("torch.")} == {"erf", "asinh", "tan"}
    assert "Architectures (361):" in plain_blocks(blocks)


def test_it_has_marks_a_column_and_a_script_that_shows_the_fault(report, host):
    [overload] = atlas_json("op", "aten.asinh.default", "--report", report)["overloads"]
    found = overload["op_sets"]["npu"]
    assert (found["declared"], found["outcome"]) == ("unknown", "differs")
    assert "toy_runner" not in found["script"]
    done = python("-c", found["script"], env={"RUNNER": "toy_runner:faulty"}, cwd=report.parent, status=1)
    assert "Tensor-likes are not close" in done.stderr
    host.settings["atlas_reports"] = [str(report)]
    host.page("matrix", ".. atlas:support-matrix::\n   :rows: aten.sin.default aten.erf.default\n   :columns: npu onnx")
    host.page("erf", ".. atlas:operator:: aten.erf.default")
    site = host.build()
    assert [[cell[0] for cell in row[1:]] for row in site.rows("matrix")[::3]] == [["✓", "✓"], ["✗", "✓"]]
    assert f"torch {torch.__version__}." in site.text("erf").partition("npu is from a report on")[2]
    assert "no kernel for erf in toy_runner.py <b>\\x1b[2J" in site.text("erf")


def test_a_model_is_foreseen_on_it(report, folder):
    (folder / "my_models.py").write_text(MODELS)
    arguments = "model", "my_models:plain", "my_models:with_erf", "--op-set", "npu", "--report", report, "--check"
    found = atlas_json(*arguments, cwd=folder, status=1)["models"].values()
    assert [(each["op_sets"]["npu"]["verdict"], each["op_sets"]["npu"]["ran"]) for each in found] == [
        ("works", False),
        ("fails", False),
    ]
    (twin := folder / "twin.json").write_bytes(report.read_bytes())
    assert "use --op-set npu-2" in atlas(*arguments, "--report", twin, cwd=folder, status=1).stderr


def test_the_check_fails_for_what_worked_and_no_longer_does_and_for_nothing_else(report, folder):
    done = collect(folder, "eager", *ONLY, "--check", report, "-o", "eager.json")
    assert "still does" in done.stdout
    done = collect(folder, "faulty", "--only", "asinh", "sin", "--check", "eager.json", status=1)
    lost = {line.split()[0] for line in done.stdout.splitlines() if "worked, and now: differs" in line}
    assert lost == {"aten.asinh.default", "torch.asinh", "torch.Tensor.asinh"}


def test_a_run_that_is_stopped_goes_on_and_spares_the_earlier_report(folder, monkeypatch):
    collect(folder, "faulty", "--only", "sin", "-o", again := folder / "again.json")
    earlier = again.read_bytes()
    add, noted = Draft.add, []

    def stopping(draft, news):
        add(draft, news)
        noted.append(news.call)
        if len(noted) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Draft, "add", stopping)
    assert "Kept 3 calls in" in collect(folder, "eager", "--only", "sin", "-o", again, status=130).stderr
    assert again.read_bytes() == earlier
    assert "Going on from 3 calls" in collect(folder, "eager", "--only", "sin", "-o", again).stderr
    assert set(noted[:3]).isdisjoint(noted[3:]) and set(noted) == json.loads(again.read_text())["by_runner"].keys()
    assert list(folder.glob("*.unfinished")) == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--runner", "npu=toy_runner:broken"], "OSError: The board is not plugged in. It has to take a module"),
        (["--runner", "npu=toy_runner:absent"], "toy_runner has no attribute 'absent'"),
        (["--runner", "toy_runner:eager"], "Write --runner as NAME=package.module:function"),
        (["--runner", "../x=toy_runner:eager"], "NAME is a letter"),
        (["--runner", "npu=toy_runner:eager", "--only", "sillu"], "Did you mean silu"),
        (["--runner", "npu=toy_runner:eager", "--check", "x.json"], "would replace the report"),
        (["--runner", "npu=toy_runner:eager", "-o", "toy_runner.py"], "torch-atlas did not write it"),
        (["--runner", "npu=toy_runner:eager", "--only", "cos", "--check", "npu.json"], "nothing to check"),
        (["--runner", "npu=toy_runner.py:eager"], "Leave out the .py"),
        (["--runner", "gpu=toy_runner:eager", "-o", "npu.json"], "holds the report on npu"),
        (["--runner", "npu=toy_runner:eager", "--only", "sin", "-o", "npu.json"], "that --only leaves out"),
        (["--device", "cpu", "--check", "npu.json"], "was made with --runner"),
    ],
)
def test_bad_input_is_refused_with_its_cause(report, folder, arguments, said):
    assert said in refusal("collect", "-o", "x.json", *arguments, cwd=folder)
    assert list(folder.glob("x.json*")) == []
