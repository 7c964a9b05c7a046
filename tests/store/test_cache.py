import os
import sysconfig
import venv
from pathlib import Path

import pytest
from msgspec.structs import replace

from support.commands import package_copy, python
from torch_atlas.core import limits
from torch_atlas.core.digests import file_digest
from torch_atlas.core.events import Answer
from torch_atlas.core.project import Project
from torch_atlas.core.provenance import Provenance
from torch_atlas.features.decompositions.parts import TABLES
from torch_atlas.features.decompositions.tables import DecompositionTable
from torch_atlas.store.cache import Cache
from torch_atlas.store.envelope import Held

TORCH = Provenance("2.13.0", packages={"numpy": "2.0"})


def store(cache, name="mine", files=None, recipe="kept"):
    held = Held(TABLES, name, DecompositionTable(name, recipe), TORCH)
    cache.store(held, TABLES.request(name, Project()), Answer(b"", files or {}))


def load(folder, name="mine", provenance=TORCH):
    held = Cache(folder).load(TABLES, TABLES.request(name, Project()), provenance)
    return held and held.record.recipe


def test_an_entry_holds_until_a_file_or_a_version_changes(tmp_path):
    (module := tmp_path / "mine.py").write_text("a")
    store(Cache(tmp_path), files={str(module): file_digest(module)})
    assert load(tmp_path) == "kept"
    for change in ({"torch": "2.14.0"}, {"build": "other"}, {"packages": {"numpy": "2.1"}}, {"cpu": "other"}):
        assert load(tmp_path, provenance=replace(TORCH, **change)) is None
    module.write_text("b")
    assert load(tmp_path) is None


def test_going_back_to_a_recent_state_of_a_file_finds_its_entry(tmp_path):
    module, folder = tmp_path / "mine.py", tmp_path / "cache"
    for number in range(10):
        module.write_text(str(number))
        store(Cache(folder), files={str(module): file_digest(module)}, recipe=str(number))
        age(folder)
    found = [module.write_text(str(number)) and load(folder) for number in range(10)]
    assert found == [None, None, *"23456789"]


def age(folder):
    for path in folder.iterdir():
        os.utime(path, (0, path.stat().st_mtime - 10))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-2],
        lambda data: b"",
        lambda data: b"\xff" + data,
        lambda data: data.replace(b"kept", b"lost"),
        lambda data: b'{"x":' + b"[" * 100_000,
    ],
)
def test_a_damaged_entry_counts_as_missing_and_is_replaced(tmp_path, damage):
    store(Cache(tmp_path))
    [entry] = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert load(tmp_path) is None
    store(Cache(tmp_path))
    assert load(tmp_path) == "kept"


def test_the_cache_stays_bounded_and_spares_other_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 25_000)
    (tmp_path / "notes.txt").write_text("x" * 90_000)
    (older_format := tmp_path / f"{'0' * 32}.atlas-part").write_text("x" * 10_000)
    for number in range(5):
        age(tmp_path)
        store(Cache(tmp_path), str(number), recipe="0" * 10_000)
    assert [load(tmp_path, str(number)) is not None for number in range(5)] == [False] * 3 + [True] * 2
    assert ((tmp_path / "notes.txt").exists(), older_format.exists()) == (True, False)


def test_what_a_killed_build_left_goes_and_what_another_is_writing_stays(tmp_path):
    abandoned, in_progress = (tmp_path / f".torch-atlas-{digit * 16}.tmp" for digit in "01")
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    in_progress.touch()
    # As an entry looks that another build removes between our listing and our look at it.
    (tmp_path / f"{'0' * 32}.atlas-part").symlink_to("gone")
    cache = Cache(tmp_path)
    store(cache)
    assert (abandoned.exists(), in_progress.exists(), cache.trouble) == (False, True, "")


@pytest.mark.slow
def test_another_environment_with_the_same_torch_finds_the_cache_warm(tmp_path):
    env = {"TORCH_ATLAS_CACHE": str(tmp_path / "cache")}
    command = ["-m", "torch_atlas", "backend-config", "x86"]
    first = python(*command, env=env).stdout

    venv.create(other := tmp_path / "venv")
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(other)}))
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if "torch_atlas" not in each.name:
            (packages / each.name).symlink_to(each)
    package_copy(tmp_path)[0].rename(packages / "torch_atlas")
    # So that a miss is an error.
    (packages / "unusable.pth").write_text("import sys; sys.modules['torch._C'] = None")
    options = {"env": env, "cwd": tmp_path, "executable": other / "bin/python"}
    assert python(*command, **options).stdout == first

    # A device plug-in is imported with torch, and may change any registry.
    (plugin := packages / "npu-1.0.dist-info").mkdir()
    (plugin / "METADATA").write_text("Name: npu\nVersion: 1.0\n")
    (plugin / "entry_points.txt").write_text("[torch.backends]\nnpu = npu:load\n")
    assert "torch._C" in python(*command, status=2, **options).stderr
