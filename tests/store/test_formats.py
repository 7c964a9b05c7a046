import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from support.commands import python
from support.facts import SNAPSHOT, stored_facts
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
from torch_atlas.store.snapshot import read_snapshot

DATA = Path(__file__).parent / "data"
SAMPLE = (DATA / "snapshot-1.json").read_bytes()
FORMATS = {"snapshot": SNAPSHOT, "benchmarks": BENCHMARK_FILE}


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in leaves(item, (*path, key)).items()}


@pytest.mark.parametrize(
    ("name", "version"), [(name, n + 1) for name, each in FORMATS.items() for n in range(each.version)]
)
def test_a_file_of_every_version_opens_whole_and_fits_the_schema(name, version, tmp_path):
    path, kind = DATA / f"{name}-{version}.json", FORMATS[name]
    kept = leaves(json.loads(kind.encode(kind.read(path))))
    assert leaves(json.loads(path.read_bytes())).items() <= kept.items()
    (tmp_path / "schema.json").write_text(json.dumps(kind.json_schema()))
    python("-m", "check_jsonschema", "--schemafile", tmp_path / "schema.json", path)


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
