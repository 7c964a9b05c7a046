import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("value", "is_set"), [("1", True), ("0", False)])
def test_a_flag_may_be_given_on_the_command_line(host, small, value, is_set):
    host.use(small)
    host.settings["atlas_snapshot"] = "snapshot.json"
    assert ("so atlas_fresh is not used" in host.run("-D", f"atlas_fresh={value}").stderr) == is_set
