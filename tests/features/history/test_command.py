from support.commands import atlas_json
from support.edits import with_tag, without_operator
from support.facts import SNAPSHOT


def test_diff_compares_releases():
    changes = atlas_json("diff", "2.6", "2.13")["changes"]
    [entry] = [
        each for each in changes if (each["name"], each["subject"]) == ("aten.upsample_nearest2d.vec", "table:export")
    ]
    assert entry["old"] and entry["new"] is None


def test_diff_finds_just_what_was_changed_in_a_snapshot(small, small_file, tmp_path):
    SNAPSHOT.write(tmp_path / "new.json", with_tag(without_operator(small, "aten.unfold"), "aten.silu_", "core"))
    assert atlas_json("diff", small_file, tmp_path / "new.json")["changes"] == [
        {"name": "aten.silu_.default", "subject": "core", "old": False, "new": True},
        {"name": "aten.unfold.default", "subject": "exists", "old": True, "new": False},
    ]
