from itertools import pairwise

import pytest

from support.facts import SNAPSHOT, stored_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.document.plain import plain
from torch_atlas.features.history import pages
from torch_atlas.features.history.sides import patch_notes, refuse_idle_flags, side_named
from torch_atlas.features.history.stored import stored_releases


@pytest.fixture
def catalog(small, tmp_path):
    return Catalog(stored_facts(small), folder=tmp_path)


def release_named(side, catalog):
    return side_named(side, catalog).release


def notes(catalog, *sides):
    return patch_notes(sides, [release_named(side, catalog) for side in sides], catalog)


@pytest.mark.parametrize(
    "version", ["2.9.1+cpu", "2.9.0a0+git0fabc3b", "2.9.0.dev20250801+cu128", "2.9.0rc1", "2.9.0a0+50eac811a6.nv25.09"]
)
def test_whatever_torch_prints_names_its_release(catalog, version):
    assert release_named(version, catalog).name == "2.9"


def test_a_snapshot_named_after_its_build_is_still_a_file(catalog, small, tmp_path):
    SNAPSHOT.write(tmp_path / "2.9.1+cpu", small)
    assert release_named("2.9.1+cpu", catalog).name == small.build.release
    with pytest.raises(AtlasError, match="Cannot read the snapshot"):
        release_named("2.9.1+cpu.json", catalog)


def test_another_patch_is_noted_and_two_patches_are_refused(catalog):
    assert notes(catalog, "2.9", "2.13.0+cpu") == notes(catalog, "2.9", "2.9.1") == []
    assert notes(catalog, "2.9.0", "2.13") == ["We hold one record for each minor release: 2.9.1 stands for 2.9.0."]
    with pytest.raises(AtlasError, match=r"one record for each minor release.*2\.9\.0 with 2\.9\.1"):
        notes(catalog, "2.9.0", "2.9.1")


def test_flags_for_the_installed_torch_need_it_as_a_side():
    refuse_idle_flags(("2.9", "installed"), ["--import"])
    with pytest.raises(AtlasError, match="--import would change nothing"):
        refuse_idle_flags(("2.9", "2.13"), ["--import"])


def test_the_core_column_counts_the_difference_of_the_core_sets(catalog):
    *_, index = pages.pages(catalog)
    counts = {row.cells[0][0].path: int(plain(row.cells[2])) for row in index.blocks[1].rows}
    core = {each.name: {name for name, facts in each.overloads.items() if facts.core} for each in stored_releases()}
    assert counts == {f"changes/{new}": len(core[old] ^ core[new]) for old, new in pairwise(core)}
    assert counts["changes/2.9"] == 1
