import os
import sysconfig
import venv
from pathlib import Path

import pytest

from support.commands import package_copy, python
from torch_atlas.core import limits
from torch_atlas.core.digests import digest
from torch_atlas.core.environment import Environment
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.export.tables import DecompositionTable
from torch_atlas.store.cache import Cache
from torch_atlas.store.formats import StoredPart

TORCH = Environment("2.13.0", packages={"numpy": "2.0"})


def store(cache, name="mine", recipe="kept"):
    cache.store(digest(name.encode()), StoredPart(TABLES, name, DecompositionTable(name, recipe), TORCH))


def load(folder, name="mine"):
    held = Cache(folder).load(digest(name.encode()), TABLES, name)
    return held and held.record.recipe


def test_a_key_has_one_entry_which_is_the_newest(tmp_path):
    store(Cache(tmp_path), recipe="old")
    store(Cache(tmp_path), recipe="new")
    assert (load(tmp_path), load(tmp_path, "other"), len(list(tmp_path.iterdir()))) == ("new", None, 1)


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
    options["env"] = env | {"ATEN_CPU_CAPABILITY": "default"}
    assert "torch._C" in python(*command, status=2, **options).stderr
