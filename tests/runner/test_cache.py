import os

import pytest

from torch_atlas.core import limits
from torch_atlas.core.machine import file_digest
from torch_atlas.core.request import Project, Request
from torch_atlas.store import cache as cache_module
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.parts import Parts

REQUEST = Request("table", "mine")


def test_an_entry_holds_until_a_file_or_torch_changes(tmp_path, monkeypatch):
    (module := tmp_path / "mine.py").write_text("a")
    Cache(tmp_path).store(REQUEST, b"[1]", {str(module): file_digest(module)})
    assert Cache(tmp_path).load(REQUEST) == b"[1]"
    with monkeypatch.context() as patch:
        patch.setattr(cache_module, "torch_fingerprint", lambda: "another torch")
        assert Cache(tmp_path).load(REQUEST) is None
    module.write_text("b")
    assert Cache(tmp_path).load(REQUEST) is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-1], lambda data: b"", lambda data: b"\xff" + data, lambda data: data.replace(b"[1]", b"[2]")],
)
def test_a_damaged_entry_counts_as_missing(tmp_path, damage):
    Cache(tmp_path).store(REQUEST, b"[1]", {})
    [entry] = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert Cache(tmp_path).load(REQUEST) is None


def test_the_cache_stays_bounded_and_spares_other_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 2500)
    (tmp_path / "notes.txt").write_text("x" * 9000)
    cache = Cache(tmp_path)
    for number in range(5):
        cache.store(Request("table", str(number)), b"0" * 1000, {})
        for path in tmp_path.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 10))
    assert [cache.load(Request("table", str(number))) is not None for number in range(5)] == [False] * 3 + [True] * 2
    assert (tmp_path / "notes.txt").exists()


def test_what_a_killed_build_left_goes_and_what_another_is_writing_stays(tmp_path):
    abandoned, in_progress = (tmp_path / f".torch-atlas-{digit * 16}.tmp" for digit in "01")
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    in_progress.touch()
    # As an entry looks that another build removes between our listing and our look at it.
    (tmp_path / f"{'0' * 32}.atlas-part").symlink_to("gone")
    cache = Cache(tmp_path)
    cache.store(REQUEST, b"[1]", {})
    assert (abandoned.exists(), in_progress.exists(), cache.trouble) == (False, True, "")


def test_what_was_extracted_is_found_again(facts):
    extracted = facts.operators
    assert (
        LiveFacts(Project(), Parts(Cache(), lambda step: pytest.fail("It was extracted again"))).operators == extracted
    )
