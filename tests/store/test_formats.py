import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from support.commands import python
from support.facts import SNAPSHOT, stored_facts
from torch_atlas.calls.call import labels_of
from torch_atlas.core import limits
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import additions_of, pages_of
from torch_atlas.core.part import Part
from torch_atlas.core.record import Record
from torch_atlas.feature_list import FEATURES, PARTS
from torch_atlas.features.history import stored
from torch_atlas.features.quantization.benchmarks.file import BENCHMARK_FILE
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.observe.observation import Observation
from torch_atlas.observe.report import Survey
from torch_atlas.store.snapshot import read_snapshot

DATA = Path(__file__).parent / "data"
SAMPLE = (DATA / "snapshot-1.json").read_bytes()
FORMATS = {"snapshot": SNAPSHOT, "benchmarks": BENCHMARK_FILE}


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in leaves(item, (*path, key)).items()}


def rewritten(kind, path):
    return json.loads(kind.encode(kind.read(path)))


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_of_the_present_version_opens_whole_and_fits_the_schema(name, tmp_path):
    path = DATA / f"{name}-{(kind := FORMATS[name]).version}.json"
    assert leaves(json.loads(path.read_bytes())).items() <= leaves(rewritten(kind, path)).items()
    (tmp_path / "schema.json").write_text(json.dumps(kind.json_schema()))
    python("-m", "check_jsonschema", "--schemafile", tmp_path / "schema.json", path)


@pytest.mark.parametrize("file", ["snapshot-1.json", "snapshot-1-observed.json"])
def test_format_1_loses_nothing_that_was_read_and_no_name_or_message(file):
    old, new = json.loads((DATA / file).read_bytes()), rewritten(SNAPSHOT, DATA / file)
    observed = {part.name for part in PARTS if issubclass(part.record, Survey)}
    for key in old.keys() - observed - {"version"}:
        assert leaves(old[key]).items() <= leaves(new[key]).items()
    whole = json.dumps(new)
    for path, value in leaves({key: old[key] for key in old.keys() & observed}).items():
        is_name = isinstance(value, str) and re.fullmatch(r"\w+(\.\w+)+", value)
        if is_name or path[-1] in ("error", "message", "detail", "reason", "error_db", "runner"):
            assert json.dumps(value) in whole, path


def test_each_result_of_format_1_stays_with_its_call():
    old = json.loads((DATA / "snapshot-1-observed.json").read_bytes())
    new = SNAPSHOT.read(DATA / "snapshot-1-observed.json")
    for name, traced in old["traces"]["overloads"].items():
        assert [(call.text, labels_of(call.differs), each.operators) for call, each in new.traces.exports(name)] == [
            (each["inputs"], each.get("differs", ""), tuple(each.get("operators", ()))) for each in traced["exports"]
        ]
        assert [(call.text, each.outcome) for call, each in new.backwards.seen("backward", name, Observation)] == [
            (each["inputs"], each["backward"]["outcome"]) for each in old["backwards"]["overloads"][name]
        ]
    for name, tried in old["calls"]["names"].items():
        assert [
            (call.text, [change.label for change in call.differs], list(map(list, each.stages)))
            for call, each in new.calls.seen("export", name, Observation)
        ] == [
            (each.get("module", "") + each["expression"], each.get("differs", []), each["stages"])
            for each in tried["calls"]
        ]
    calls = [*new.calls.calls_of("torch.nn.GLU")[:1], *new.cases.calls_of("aten.hardswish.default")]
    assert [new.runs["onnx"].find("run", each, Observation).outcome for each in calls] == ["matches"] * len(calls)
    assert new.runs["onnx"].environment.packages == old["provenance"]["runs onnx"]["packages"]
    assert new.dtypes.of("aten.glu.default").outcomes["int8"] == "raises"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    saved = SAMPLE.decode().replace("\n", "\r\n").encode(encoding)
    assert SNAPSHOT.decode(saved, "f") == SNAPSHOT.decode(SAMPLE, "f")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.replace(b'"version": 1,', b'"version": 99,', 1), "format version 99.*Upgrade"),
        (SAMPLE[:500], "cut short"),
        (b'{"a": 1}', "not a torch-atlas snapshot"),
        (b"\x89PNG\xff\xfe", "not a torch-atlas snapshot"),
        (b"", "not a torch-atlas snapshot"),
        ((DATA / "benchmarks-1.json").read_bytes(), "not a torch-atlas snapshot"),
        (SAMPLE.replace(b'"source": 0', b'"source": 7'), "damaged"),
    ],
    ids=range(7),
)
def test_a_bad_file_gets_its_cause(content, cause):
    with pytest.raises(AtlasError, match=f"f.json .*{cause}"):
        SNAPSHOT.decode(content, "f.json")


@given(st.sampled_from(sorted(leaves(json.loads(SAMPLE)), key=str)), st.sampled_from([None, -1, 99, "", "x", [], {}]))
def test_a_changed_value_gives_pages_or_a_message(path, value):
    parent = content = json.loads(SAMPLE)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    with suppress(AtlasError):
        catalog = Catalog(
            stored_facts(SNAPSHOT.decode(json.dumps(content).encode(), "f")), additions_of(FEATURES), whole_site=True
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(stored, "FOLDER", DATA / "no releases")
            assert "index" in [page.path for page in pages_of(FEATURES, catalog)]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(limits.STORED_FILE_BYTES + 1)
    with pytest.raises(AtlasError, match="over the limit"):
        SNAPSHOT.read(tmp_path / "big")


def test_only_our_own_file_is_overwritten(tmp_path):
    snapshot = SNAPSHOT.decode(SAMPLE, "f")
    (ours := tmp_path / "ours.json").write_bytes(SAMPLE)
    SNAPSHOT.write(ours, snapshot)
    assert SNAPSHOT.read(ours) == snapshot
    (theirs := tmp_path / "notes.json").write_text("mine")
    with pytest.raises(AtlasError, match="did not write it"):
        SNAPSHOT.write(theirs, snapshot)
    assert theirs.read_text() == "mine"


def test_a_snapshot_from_before_a_part_existed_gives_an_empty_one():
    class Later(Record, frozen=True):
        cells: dict[str, str] = {}

    parts = (*PARTS, later := Part("later", Later, ""))
    assert read_snapshot(DATA / "snapshot-1.json", parts).get(later) == Later()


def test_a_backend_with_no_probes_gets_its_cause():
    snapshot = SNAPSHOT.decode(SAMPLE, "f")
    with pytest.raises(AtlasError, match="The snapshot has no probes for"):
        stored_facts(replace(snapshot, probes={})).get(PROBES, next(iter(snapshot.backends)))
