import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("value", "is_set"), [(1, True), (0, False), ("1", True), ("False", False)])
def test_a_flag_may_be_given_as_a_number_or_as_text(host, small, value, is_set):
    host.use(small)
    host.settings |= {"atlas_snapshot": "snapshot.json", "atlas_fresh": value}
    assert ("so atlas_fresh is not used" in host.run().stderr) == is_set
