import shutil
import subprocess
from pathlib import Path

import pytest
import torch
import torch.jit._decompositions

from support.commands import ROOT, missing_tool, python
from torch_atlas.core.sources import Source
from torch_atlas.features.export.jit_registry import FILE_NAME, source_file
from torch_atlas.features.export.tables import DecompositionTable, TableEntry

# Stand-ins for torch's two headers, so that the file can be linked and run in a second.
HEADER = """#pragma once
#include <string>
#include <vector>
namespace torch::jit { template <class T> using OperatorMap = std::vector<std::pair<const char*, T>>; }
"""
PRINTER = f"""#include <iostream>
#include "{FILE_NAME}"
int main() {{
  std::cout << torch::jit::GetSerializedDecompositions();
  for (auto& [schema, name] : torch::jit::GetDecompositionMapping()) std::cout << '\\0' << schema << '\\0' << name;
}}
"""


@pytest.fixture
def compiler():
    return shutil.which("g++") or missing_tool("There is no g++")


def read_back(compiler, folder):
    """The code and the map, as the compiled file returns them."""
    runtime = folder / "torch/csrc/jit/runtime"
    runtime.mkdir(parents=True)
    (runtime / "operator.h").write_text(HEADER)
    (runtime / "decomposition_registry_util.h").write_text("")
    (folder / "main.cpp").write_text(PRINTER)
    subprocess.run([compiler, "-std=c++17", "-I.", "main.cpp", "-o", "main"], cwd=folder, check=True)
    code, *rest = subprocess.check_output(folder / "main").decode().split("\0")
    return code, dict(zip(rest[::2], rest[1::2], strict=True))


@pytest.mark.slow
def test_the_file_compiles_against_torch_and_holds_its_table(compiler, tmp_path):
    python(ROOT / "scripts/generate_jit_decompositions.py", cwd=tmp_path)
    include = Path(torch.__file__).parent / "include"
    subprocess.run([compiler, "-std=c++20", "-fsyntax-only", f"-I{include}", tmp_path / FILE_NAME], check=True)
    table = torch.jit._decompositions.decomposition_table
    code, names = read_back(compiler, tmp_path)
    assert code == "\n".join(function.code for function in table.values())
    assert names == {schema: function.name for schema, function in table.items()}


def test_quotes_and_delimiters_survive(compiler, tmp_path):
    code = 'def f():\n  return ")" + ")code0" + ")code1"  # \\ é'
    schema = 'my::f(str mode="a\\"b??/é1") -> ()'
    table = DecompositionTable(
        "jit", entries=(TableEntry("my.f.default", "torchscript", "f", 0, key=schema),), sources=(Source("f", code),)
    )
    (tmp_path / FILE_NAME).write_text(source_file(table), encoding="utf-8")
    assert read_back(compiler, tmp_path) == (code, {schema: "f"})
