"""A snapshot runs nothing. It answers from the exports that it holds, and the rest is unknown."""

import msgspec
import pytest
from msgspec.structs import replace

from support.commands import atlas, atlas_json, refusal
from support.facts import SNAPSHOT, live_facts, stored_facts
from support.made_up import traces_of
from support.small import small_snapshot
from torch_atlas.calls.call import Call
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.analysis import NOT_IN_SNAPSHOT, Coverage
from torch_atlas.features.coverage.feature import OP_SETS_EXPORTS
from torch_atlas.features.export.tables import DecompositionTable, TableEntry
from torch_atlas.features.op_sets.records import OpSet, OpSetEntry
from torch_atlas.features.operators.records import Overload
from torch_atlas.observe.exports import EXPORT, UNKNOWN_ENTRIES, Export, Exports
from torch_atlas.store.format_1 import converted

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


@pytest.mark.parametrize("export", [Export("runs", met=UNKNOWN_ENTRIES), Export("not-run", "Preparing it crashes.")])
def test_a_default_export_that_notes_no_entries_settles_nothing(small, export):
    calls = (call for name in small.traces.targets for call in small.traces.calls_of(name))
    traces = traces_of(EXPORT, *((call, export) for call in calls))
    op_set = OpSet("mine", (OpSetEntry("silu.default"),))
    coverage = Coverage(Catalog(stored_facts(replace(small, traces=traces))), op_set, "export")
    assert coverage.unsettled == sorted({*traces.targets} - {"aten.silu.default"})


def format_1(small, results, *own):
    """Return the snapshot with a table of these entries of the user's, and with table exports of format 1."""
    table = DecompositionTable("mine", entries=tuple(TableEntry(name, "opaque") for name in own), own=own)
    old = {
        "tables": {"mine": {"fingerprints": dict.fromkeys(own, "c0de"), "files_fingerprint": "f11e"}},
        "table_exports": {"results": results},
    }
    exports = msgspec.convert(converted(old)["table_exports"], Exports)
    return replace(small, tables=small.tables | {"mine": table}, table_exports=exports)


def test_an_entry_that_export_never_asks_for_needs_no_export_in_format_1(small):
    # Export makes the call functional before it applies a table. Format 1 left out what default export also gave.
    name = "aten.sigmoid_.default"
    call = Call(name, {"self": "f32[2]"})
    snapshot = replace(
        format_1(small, [], name),
        traces=traces_of(EXPORT, (call, Export("runs", operators=("aten.sigmoid.default",)))),
        operators=replace(small.operators, overloads=(*small.operators.overloads, Overload(name, "aten::sigmoid_()"))),
    )
    assert statuses(snapshot, "sigmoid", "mine")[name] == "reachable"


def test_format_1_settles_a_users_entry_and_a_call_that_cannot_be_made_again(small):
    silu, unfold = "aten.silu.default", "aten.unfold.default"
    used = {"operators": ["aten.sigmoid.default"], "applied": [silu], "met": {silu: "c0de"}}
    unmade = {"error": "Its example cannot be made again from its text.", "met": {"*": "of the whole table"}}
    results = [
        {"call": {"overload": name, "inputs": call.text}, **result}
        for name, result in ((silu, used), (unfold, unmade))
        for call in small.traces.calls_of(name)
    ]
    op_set = OpSet("mine", (OpSetEntry("sigmoid"),))
    found = Coverage(Catalog(stored_facts(format_1(small, results, silu, unfold))), op_set, "mine", [silu, unfold])
    assert found.standings[silu].status == "reachable"
    assert found.standings[unfold].reason.endswith(unmade["error"])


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
