"""A snapshot runs nothing. It answers from the exports that it holds, and estimates the rest."""

import pytest
from msgspec.structs import replace

from support.commands import atlas, atlas_json
from support.facts import SNAPSHOT, live_facts, stored_facts
from support.small import small_snapshot
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.stored import OP_SETS_EXPORTS
from torch_atlas.features.decompositions.traces import Traces
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry

NO_TORCH = "import sys; sys.modules['torch._C'] = None"


def standings(snapshot, names, table="export"):
    op_set = OpSet("mine", tuple(map(OpSetEntry, names.split())))
    found = Coverage(Catalog(stored_facts(snapshot)), op_set, table).standings
    return {name: (each.status, each.estimated) for name, each in found.items()}


def test_only_what_the_op_set_or_the_table_bears_on_is_estimated(small):
    found = standings(small, "silu.default as_strided")
    assert found["aten.unfold.default"] == ("missing", False)
    assert found["aten.silu_.default"] == ("reachable", True)
    assert standings(small, "as_strided", "decomp")["aten.unfold.default"] == ("reachable", True)


def test_a_snapshot_that_notes_no_applied_entries_still_gives_verdicts(small):
    traces = {
        name: replace(each, exports=tuple(replace(result, applied=None) for result in each.exports))
        for name, each in small.traces.overloads.items()
    }
    found = standings(replace(small, traces=Traces(traces)), "silu.default as_strided")
    assert found["aten.unfold.default"] == ("missing", True)
    assert found["aten.silu_.default"] == ("reachable", True)


@pytest.mark.slow
def test_an_op_set_of_the_snapshot_is_answered_by_real_export_with_no_torch(full_facts, tmp_path):
    (tmp_path / "ops.txt").write_text("silu.default\n")
    facts = live_facts(Project(op_sets={"npu": str(tmp_path / "ops.txt")}))
    SNAPSHOT.write(tmp_path / "s.json", replace(small_snapshot(facts), table_exports=facts.get(OP_SETS_EXPORTS)))
    (tmp_path / "sitecustomize.py").write_text(NO_TORCH)
    common = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path)}}
    found = atlas_json("coverage", "npu", "--snapshot", "s.json", **common)
    assert found["exports"]["aten.silu_.default"]["operators"] == ["aten.silu.default"]
    assert found["estimated"] == []
    assert "are estimated" in " ".join(
        atlas("coverage", "npu", "--snapshot", "s.json", "--table", "decomp", **common).stdout.split()
    )
