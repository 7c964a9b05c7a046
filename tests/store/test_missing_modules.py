import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

from torch_atlas.store.dependencies import SearchPath


def test_an_entry_ends_when_a_missing_module_is_installed_outside_the_search_path(monkeypatch):
    """An editable install adds a finder, and no file to any folder of sys.path."""
    depends = SearchPath(()).described({}, ("optional_kernels",))
    assert SearchPath(()).still_holds(depends)
    finder = SimpleNamespace(find_spec=lambda name, *_: ModuleSpec(name, None) if name == "optional_kernels" else None)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, finder])
    assert not SearchPath(()).still_holds(depends)
