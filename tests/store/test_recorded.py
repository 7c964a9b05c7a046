"""The observations that come with the package. Each feature's own tests compare a sample with a fresh run."""

import json
import re

import pytest
from msgspec.structs import replace

from support.commands import ROOT, atlas, package_copy, python
from support.facts import SNAPSHOT
from torch_atlas.calls.call import Call
from torch_atlas.core.environment import Environment
from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.features.coverage.records import BARE_EXPORTS
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.models.shipped import MODEL_RUNS
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES
from torch_atlas.store import recorded

pytestmark = pytest.mark.pinned

PINNED = Environment("2.13.0+cpu", "cf30153c4c131c8164ee7798e5022d810682e2cb")
NOTICE = "were recorded with torch 2.13.0+cpu"


@pytest.mark.parametrize(
    ("installed", "release", "stands_in"),
    [
        (PINNED, "2.13.0", False),
        (replace(PINNED, torch="2.13.0+cu130"), "2.13.0", False),
        (Environment("2.13.0"), "2.13.0", False),
        (Environment("2.16.0+cpu"), "2.16.0", False),
        (replace(PINNED, torch="2.13.1"), "2.13.0", True),
        (replace(PINNED, torch="2.13.0a0+git1234"), "2.13.0", True),
        (replace(PINNED, commit="0" * 40), "2.13.0", True),
        (Environment("2.14.0"), "2.14.1", True),
        (Environment("2.15.0.dev20260801+cpu"), "2.15.0", True),
        (Environment("2.9.1"), "2.13.0", True),
        (Environment("3.0.0"), list(recorded.recorded_files(PROBES, "x86"))[-1], True),
    ],
)
def test_the_nearest_release_is_found_and_says_whether_it_only_stands_in(installed, release, stands_in):
    found = recorded.find_recorded(PROBES, PROBES.request("x86", Project()), installed).provenance
    assert (found.torch.partition("+")[0], found.stands_in) == (release, stands_in)


@pytest.mark.parametrize("project", [Project().with_settings(engines={"x86": "qnnpack"}), Project(imports=("mine",))])
def test_it_is_used_only_for_pytorchs_own(project):
    assert recorded.find_recorded(PROBES, PROBES.request("x86", project), PINNED) is None


def test_all_that_is_slow_is_recorded_and_nothing_else(facts):
    parts = [part for part in (*PARTS, BARE_EXPORTS) if part.recorded]
    found = {part.name for part in parts if all(facts.recordings(part))}
    keys = {key for path in recorded.FOLDER.glob("torch-*/*.json") for key in json.loads(path.read_bytes())}
    assert found == keys - {"format", "version", "provenance", MODEL_RUNS.name} == {part.name for part in parts}
    assert not found & {OPERATORS.name, TABLES.name, BACKENDS.name, REGISTRIES.name}


def test_it_holds_no_source_of_pytorchs_and_no_path(facts):
    sources = (source.code for name in facts.names(TABLES) for source in facts.get(TABLES, name).sources)
    # Lines that only code has. A message of PyTorch's may rightly be quoted.
    lines = {line.strip() for code in sources for line in code.splitlines()}
    code = {json.dumps(line)[1:-1] for line in lines if line.startswith(("def ", "return ", "if ")) and len(line) > 30}
    text = "".join(path.read_text() for path in recorded.FOLDER.rglob("*.*") if path.is_file())
    assert len(code) > 500
    starts = {text[match.start() : match.start() + 30] for match in re.finditer(r"(def|return|if) ", text)}
    assert [line for line in code if line[:30] in starts and line in text] == []
    assert not re.search(r"site-packages|/tmp/|/home/", text)


@pytest.mark.slow
def test_a_result_changed_by_hand_shows_unless_fresh_and_make_record_reports_it(tmp_path):
    package, env = package_copy(tmp_path)
    env["TORCH_ATLAS_CACHE"] = str(tmp_path / "cache")
    path = package / "recorded/torch-2.13.0/probes-tensorrt.json"
    for later in package.glob("recorded/*/probes-tensorrt.edits"):
        later.unlink()
    content = json.loads(original := path.read_bytes())
    [stored] = content["probes"]["tensorrt"]["reports"]
    key = Call("torch.nn.Linear").id
    probe = next(name for name, seen in stored["observations"].items() if key in seen and "int8" in name)
    stored["observations"][probe][key]["outcome"] = "float"
    path.write_text(json.dumps(content))

    def outcome(*flags):
        done = atlas("backend-config", "tensorrt", "--observe", "--json", *flags, env=env)
        [linear] = [each for each in json.loads(done.stdout)["patterns"] if each["name"] == "torch.nn.Linear"]
        return linear["dtype_configs"][0]["outcome"], NOTICE in done.stderr

    assert outcome("--fresh") == ("not-run", False)
    assert outcome() == ("float", True)
    record = [ROOT / "scripts/record.py", "probes", "tensorrt", "--again"]
    report = python(*record, env=env, status=1).stdout
    assert f'/{probe}/{key}/outcome: stored "float", observed ' in report
    assert "1 stored result differed" in report
    path.with_name("original.json").write_bytes(original)
    now, before = (
        recorded.read_recorded(path.with_name(each), PROBES, "tensorrt") for each in (path.name, "original.json")
    )
    assert (now.record.targets, now.record.observations) == (before.record.targets, before.record.observations)
    path.write_bytes(original[:-100])
    assert (
        "probes-tensorrt.json is damaged" in atlas("backend-config", "tensorrt", "--observe", env=env, status=2).stderr
    )


@pytest.mark.slow
def test_a_directive_says_when_what_it_shows_was_recorded(host):
    pages = {
        "declared": "backend-config:: x86",
        "probed": "backend-config:: x86\n   :observed:\n   :rows: torch.nn.ReLU",
        "operator": "operator:: aten.silu",
    }
    for name, directive in pages.items():
        host.page(name, f".. atlas:{directive}")
    site = host.build()
    assert [name for name in pages if NOTICE in site.text(name)] == ["probed", "operator"]
    assert "numpy" in site.text("operator")
    (host.source / "operator.rst").unlink()
    host.settings["atlas_fresh"] = True
    assert "recorded" not in host.build().text("probed")
    assert "✓ quantized" in site.text("probed")


def test_every_page_of_the_site_says_so(full_site):
    for page in ("ops/aten.silu", "matrix", "tables/decomp"):
        assert re.search(rf"{re.escape(NOTICE)}, .*numpy [\d.]+.* on Linux x86_64", full_site.text(f"reference/{page}"))


@pytest.mark.slow
def test_pages_name_the_cpu_of_the_probes_and_not_the_readers(project, small):
    project.use(replace(small, build=replace(small.build, cpu="An abacus")))
    site = project.build()
    assert [name for name, content in site.contents().items() if b"An abacus" in content] == []
    for page in ("matrix", "not-running", "backends/x86", "patterns/torch.nn.-linear"):
        assert small.probes["x86"].environment.cpu in site.text(f"reference/{page}")


def test_a_snapshot_remembers_what_was_recorded(small, tmp_path):
    SNAPSHOT.write(file := tmp_path / "s.json", replace(small, provenance={"traces": replace(PINNED, recorded=True)}))
    assert NOTICE in atlas("op", "silu", "--snapshot", file).stderr
    assert atlas("backend-config", "x86", "--observe", "--snapshot", file).stderr == ""


def test_equal_results_with_another_provenance_make_other_pages(facts, monkeypatch):
    before = facts.digest()
    monkeypatch.setattr(facts, "recording", lambda part, name: None)
    assert facts.digest() != before
