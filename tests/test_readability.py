"""A reader can trust a type's name, and can start reading at any package."""

import ast
import re
from collections import defaultdict

from support.commands import ROOT

PACKAGE = ROOT / "ext/torch_atlas"


def type_names(source):
    """Yield the public classes and type aliases that a module defines at its top."""
    for node in ast.parse(source).body:
        match node:
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar" | "ParamSpec" | "TypeVarTuple"))):
                pass
            case ast.ClassDef(name) if not name.startswith("_"):
                yield name
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if re.match(r"[A-Z]+[a-z]", name):
                yield name


def test_what_counts_as_a_type_name():
    source = "class A: pass\nclass _B: pass\nText = str\nRow: TypeAlias = int\nItem = TypeVar('Item')\nMOST = few = 1"
    assert list(type_names(source)) == ["A", "Text", "Row"]


def test_each_public_type_name_has_one_meaning():
    places = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for name in type_names(path.read_bytes()):
            places[name].append(str(path.relative_to(PACKAGE)))
    assert "Feature" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_each_package_opens_with_a_paragraph():
    def has_one(folder):
        file = folder / "__init__.py"
        text = (file.exists() and ast.get_docstring(ast.parse(file.read_bytes()))) or ""
        return len(text.split()) >= 20 and len(re.findall(r"\.(\s|$)", text)) >= 2 and "TODO" not in text

    folders = {path.parent for path in PACKAGE.rglob("*.py")}
    assert PACKAGE / "core" in folders
    assert sorted(str(each.relative_to(PACKAGE)) for each in folders if not has_one(each)) == []
