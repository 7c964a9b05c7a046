"""A report is someone else's file."""

import json

import pytest

from support.commands import ROOT, atlas, atlas_json, refusal
from support.facts import SNAPSHOT
from torch_atlas.core import limits
from torch_atlas.features.reports.checking import read_report

pytestmark = pytest.mark.pinned

SAMPLE = ROOT / "tests/store/data/report-1.json"
CONTENT = json.loads(SAMPLE.read_text())
HOSTILE = "<img src=x onerror=alert(1)> {0.__class__} :ref:`x` \x1b[2J"


def written(path, **changes):
    path.write_text(json.dumps(CONTENT | changes))
    return path


def with_result(**fields):
    return {key: {"outcome": "runs", "results": [{"dtypes": ["float32"], **fields}]} for key in CONTENT["on_device"]}


def test_a_file_of_format_1_opens():
    [overload] = atlas_json("op", "aten.silu.default", "--report", SAMPLE)["overloads"]
    assert [overload["devices"]["toy"][each] for each in ("float32", "int64")] == ["matches", "raises"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_may_be_saved_as_windows_does(tmp_path, encoding):
    (tmp_path / "r.json").write_text(json.dumps(CONTENT, indent=2), encoding=encoding, newline="\r\n")
    assert read_report(tmp_path / "r.json") == read_report(SAMPLE)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"format": "torch-atlas-snapshot"}, "is not a torch-atlas report"),
        ({"version": 2}, "Upgrade torch-atlas"),
        ({"name": "../../index"}, "its name is not a letter"),
        ({"calls_of": "../.."}, "does not name a version"),
        ({"environment": {"torch": "2.13.0", "recorded": True}}, "claims to have come with"),
        ({"environment": {"torch": "2.13.0", "hardware": "x" * 201}}, "over the limit of 200"),
        ({"on_device": {}}, "either a device or a runner"),
        ({"by_runner": {"0" * 12: {}}}, "either a device or a runner"),
        ({"on_device": {"__proto__": {}}}, "not the id of a call"),
        ({"on_device": {f"{each:012}": {} for each in range(limits.REPORT_CALLS + 1)}}, "over the limit of 20,000"),
        ({"on_device": with_result(dtypes=[])}, "dtypes of their own"),
        ({"on_device": with_result(dtypes=["float33"])}, "dtypes of their own"),
        ({"on_device": with_result(outcome="fused")}, "can end as 'fused'"),
        ({"on_device": with_result(outcome="fine")}, "is damaged"),
        ({"on_device": with_result(message="x" * 1001)}, "over the limit of 1,000"),
        ({"on_device": with_result(message="a\nb")}, "more than one line"),
        ({"on_device": with_result(outputs=["a"] * 99)}, "a list is longer"),
    ],
)
def test_what_collect_could_not_have_written_is_refused(tmp_path, changes, said):
    assert said in refusal("op", "silu", "--report", written(tmp_path / "r.json", **changes))


def test_a_file_or_a_list_past_its_limit_is_refused(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(limits.REPORT_BYTES + 1)
    assert "over the limit of 20 MB" in refusal("op", "silu", "--report", tmp_path / "huge.json")
    many = [f"--report={each}.json" for each in range(limits.REPORTS + 1)]
    assert "more reports than the limit of 32" in refusal("op", "silu", *many)


def test_a_runner_does_not_take_the_place_of_a_built_in_runtime(tmp_path):
    file = written(
        tmp_path / "r.json",
        name="onnx",
        on_device={},
        by_runner={key: {"outcome": "raises"} for key in CONTENT["on_device"]},
    )
    op_sets = atlas_json("op", "aten.silu.default", "--report", file)["overloads"][0]["op_sets"]
    assert (op_sets["onnx"]["outcome"], op_sets["onnx-2"]["outcome"]) == ("matches", "raises")


@pytest.mark.slow
def test_its_text_stays_text_and_a_change_to_it_shows(project):
    environment = CONTENT["environment"] | {"hardware": HOSTILE, "packages": {HOSTILE: HOSTILE}}
    results = with_result(outcome="raises", message=HOSTILE, note=HOSTILE, outputs=[HOSTILE])
    file = written(project.source / "r.json", environment=environment, on_device=results | {"0" * 12: {}})
    project.settings["atlas_reports"] = ["r.json"]
    site = project.build()
    for page in ("reference/ops/aten.silu", "reference/devices/toy"):
        assert HOSTILE.replace("\x1b", "\\x1b") in site.text(page)
        assert site.page(page).xpath("//img[@onerror]") == []
    assert "Another 1 are not among today's calls" in site.text("reference/devices/toy")
    assert "\x1b" not in atlas("op", "silu", "--report", file).stdout
    written(file)
    assert "Dtypes on toy" in (shown := project.build().text("reference/ops/aten.silu")) and "<img" not in shown


def test_one_in_a_snapshot_is_shown_and_is_checked_too(small, tmp_path):
    content = json.loads(SNAPSHOT.encode(small))
    (file := tmp_path / "s.json").write_text(json.dumps(content | {"reports": {"a": CONTENT}}))
    assert "Dtypes on toy-2" in atlas("op", "silu", "--snapshot", file, "--report", SAMPLE).stdout
    file.write_text(json.dumps(content | {"reports": {"a": CONTENT | {"name": "a b"}}}))
    assert "A report in the snapshot is not a valid report" in refusal("op", "silu", "--snapshot", file)
