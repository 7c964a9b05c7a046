"""A snapshot runs nothing. It answers from the exports that it holds, and the rest is unknown."""

import pytest
from msgspec.structs import replace

from support.commands import atlas, atlas_json, refusal
from support.facts import SNAPSHOT, live_facts, stored_facts
from support.small import small_snapshot
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.analysis import NOT_IN_SNAPSHOT, Coverage
from torch_atlas.features.coverage.feature import OP_SETS_EXPORTS
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry

NO_TORCH = "import sys; sys.modules['torch._C'] = None"


def statuses(snapshot, names, table="export"):
    op_set = OpSet("mine", tuple(map(OpSetEntry, names.split())))
    return {
        name: each.status for name, each in Coverage(Catalog(stored_facts(snapshot)), op_set, table).standings.items()
    }


def test_only_what_the_op_set_or_the_table_bears_on_is_unknown(small):
    found = statuses(small, "silu.default as_strided")
    assert found["aten.unfold.default"] == "missing"
    assert found["aten.silu.default"] == "native"
    assert found["aten.silu_.default"] == "unknown"
    assert statuses(small, "as_strided", "decomp")["aten.unfold.default"] == "unknown"


def test_a_snapshot_that_notes_no_applied_entries_settles_only_what_is_native(small):
    traces = {
        name: replace(each, exports=tuple(replace(result, applied=None) for result in each.exports))
        for name, each in small.traces.overloads.items()
    }
    found = statuses(replace(small, traces=Traces(traces)), "silu.default as_strided")
    assert set(found.values()) == {"native", "unknown"}


def test_a_check_is_refused_where_the_snapshot_does_not_settle_it(small_file, tmp_path):
    (tmp_path / "ops.txt").write_text("silu.default\n")
    command = "coverage", "ops.txt", "--snapshot", small_file
    done = atlas(*command, "--json", cwd=tmp_path)
    (tmp_path / "earlier.json").write_text(done.stdout)
    for message in done.stderr, refusal(*command, "--check", "earlier.json", cwd=tmp_path):
        assert "torch-atlas snapshot --op-set NAME=OP_SET -o FILE" in message


@pytest.mark.slow
def test_an_op_set_of_the_snapshot_is_answered_by_real_export_with_no_torch(full_facts, tmp_path):
    (tmp_path / "ops.txt").write_text("silu.default\n")
    facts = live_facts(Project().with_settings(op_sets={"npu": str(tmp_path / "ops.txt")}))
    SNAPSHOT.write(tmp_path / "s.json", replace(small_snapshot(facts), table_exports=facts.get(OP_SETS_EXPORTS)))
    (tmp_path / "sitecustomize.py").write_text(NO_TORCH)
    common = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path)}}
    found = atlas_json("coverage", "npu", "--snapshot", "s.json", **common)
    assert found["exports"]["aten.silu_.default"]["operators"] == ["aten.silu.default"]
    assert NOT_IN_SNAPSHOT not in found["reasons"].values()
    assert "--table NAME=TABLE" in " ".join(
        atlas("coverage", "npu", "--snapshot", "s.json", "--table", "decomp", **common).stdout.split()
    )
