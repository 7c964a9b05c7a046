"""What a cached part depends on, without a worker: before, an edit, and whether the part still holds."""

import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import pytest

from torch_atlas.core.digests import file_digest
from torch_atlas.store.dependencies import SearchPath
from torch_atlas.worker.watching import _rivals

START = {"b/mine.py": "1", "b/ops.txt": "2", "b/pack/__init__.py": "3", "b/space/inner.py": "4", "b/kernels/x": ""}
READ = ("b/mine.py", "b/ops.txt", "b/pack/__init__.py", "b/space/inner.py", "b/kernels", "b/absent.txt")


def checkout(folder, files):
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return SearchPath(tuple(str(folder / name) for name in "abc"))


def described(folder, files):
    path = checkout(folder, files)
    read = [each for name in READ for each in (folder / name, *_rivals(folder / name))]
    return path.described({str(each): file_digest(each) for each in read}, ())


@pytest.mark.parametrize(
    ("edit", "holds"),
    [
        ({}, True),
        ({"b/other.py": "", "c/mine.py": "shadowed"}, True),
        ({"b/ops.txt": "other"}, False),
        ({"b/absent.txt": ""}, False),
        ({"b/kernels/y": ""}, False),
        ({"a/mine.py": "shadows"}, False),
        ({"b/ops.txt": None, "c/ops.txt": "2"}, False),
        ({"b/mine.py": None, "c/mine.py": "1", "c/ops.txt": "other"}, False),
        ({"b/mine/__init__.py": ""}, False),
        ({"a/mine/__init__.py": ""}, False),
        ({"a/pack.py": ""}, False),
        ({"b/space/__init__.py": ""}, False),
    ],
    ids=str,
)
def test_another_checkout_with_an_edit(tmp_path, edit, holds):
    assert checkout(tmp_path / "two", START | edit).still_holds(described(tmp_path / "one", START)) == holds


def test_a_file_that_an_earlier_folder_has_a_namesake_of_is_still_watched(tmp_path):
    files = START | {"a/ops.txt": "2"}
    depends = described(tmp_path, files)
    assert checkout(tmp_path, files).still_holds(depends)
    assert not checkout(tmp_path, files | {"b/ops.txt": "other"}).still_holds(depends)


def test_a_file_outside_the_path_ties_a_part_to_the_working_folder(tmp_path, monkeypatch):
    depends = SearchPath(()).described({str(tmp_path / "ops.txt"): ""}, ())
    assert SearchPath(()).still_holds(depends)
    monkeypatch.chdir(tmp_path)
    assert not SearchPath(()).still_holds(depends)


def test_a_missing_module_that_an_editable_install_brings_by_a_finder(monkeypatch):
    depends = SearchPath(()).described({}, ("later",))
    assert SearchPath(()).still_holds(depends)
    finder = SimpleNamespace(find_spec=lambda name, path: ModuleSpec(name, None) if name == "later" else None)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, finder])
    assert not SearchPath(()).still_holds(depends)
