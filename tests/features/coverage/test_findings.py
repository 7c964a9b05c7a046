import json

from support.commands import atlas_json


def test_the_json_of_a_check_tells_losses_from_gains(small_file, tmp_path):
    common = ["coverage", ops := tmp_path / "ops.txt", "--table", "decomp", "--snapshot", small_file]
    ops.write_text("sigmoid.default\n")
    (earlier := tmp_path / "earlier.json").write_text(json.dumps(atlas_json(*common)))
    ops.write_text("as_strided.default\n")
    found = atlas_json(*common, "--check", earlier, status=1)
    lost, gained = ({sentence.split()[0] for sentence in found[key]} for key in ("lost", "gained"))
    assert "aten.sigmoid.default" in lost - gained
    assert "aten.as_strided.default" in gained - lost
