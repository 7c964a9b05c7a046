import shutil

import pytest

from support.commands import ROOT


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder from which the toy device and the toy runners can be imported."""
    made = tmp_path_factory.mktemp("toys")
    for each in (ROOT / "tests/support").glob("toy_*.py"):
        shutil.copy(each, made)
    return made
