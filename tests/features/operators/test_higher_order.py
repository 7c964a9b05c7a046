"""Higher-order operators, and the docstrings of what is defined in Python."""

import inspect
import re
from pathlib import Path

import pytest
import torch
from msgspec.structs import replace

from support.commands import atlas, python
from support.facts import Snapshot, observed_now, stored_facts
from support.made_up import traces_of
from torch_atlas.calls.higher_order import written_calls
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.plain import plain_blocks
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.observe.exports import EXPORT, Export
from torch_atlas.site.operator_pages import pages

OWN = '''
import torch

@torch.library.custom_op("mine::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    """Doubles <b>x</b>.

    In red: \\x1b[31m \\udcff
    """
    return x * 2

class Repeat(torch._ops.HigherOrderOperator):
    """Runs a body again."""

    def __call__(self, body, times=2):
        return super().__call__(body, times)

repeat = Repeat("repeat_body")
'''


@pytest.fixture(scope="module")
def found(facts):
    return {each.name: each for each in facts.get(OPERATORS).overloads if not each.schema}


@pytest.mark.slow
def test_every_one_in_torchs_source_is_there(found):
    root = Path(torch.__file__).parent
    subclass = re.compile(rb"^\s*class \w+\([\w.]*(HigherOrderOperator|HOP)[,)]", re.MULTILINE)
    files = (path.relative_to(root.parent) for path in root.rglob("*.py") if subclass.search(path.read_bytes()))
    modules = [".".join(path.with_suffix("").parts) for path in files if "testing" not in path.parts]
    listed = python("-c", f"import torch, {', '.join(modules)}; print(*torch._ops._higher_order_ops)").stdout
    assert set(found) == {f"higher_order.{name}" for name in listed.split()}


@pytest.mark.pinned
def test_the_docstring_signature_and_place_are_torchs(found):
    cond = found["higher_order.cond"]
    assert (cond.doc, cond.doc_of) == (inspect.getdoc(torch.cond), "torch.cond")
    assert cond.signature == "cond(pred, true_fn, false_fn, operands)"
    assert cond.location.first_line == inspect.getsourcelines(type(torch.ops.higher_order.cond).__call__)[1]
    assert found["higher_order.with_effects"].doc == inspect.getdoc(type(torch.ops.higher_order.with_effects))
    assert found["higher_order.wrap"].doc == ""


@pytest.mark.slow
@pytest.mark.pinned
def test_each_written_call_reaches_its_operator(found):
    traces = observed_now(TRACES, only=found)
    assert {name for name in found if traces.exports(name)} == set(filter(written_calls, found))
    left = {
        name.removeprefix("higher_order."): [
            each.error.partition(":")[0] or ",".join(each.operators).replace("higher_order.", "")
            for _, each in traces.exports(name)
        ]
        for name in found
    }
    for name in ("cond", "scan", "while_loop", "map_impl", "auto_functionalized_v2", "with_effects", "out_dtype"):
        assert left[name] == [name]
    assert left["wrap_with_set_grad_enabled"] == ["aten.sin.default"]
    assert left["associative_scan"] == ["ValueError", "associative_scan"]
    assert "flex_attention" in left["flex_attention"][0].split(",")


def test_the_page_has_a_script_only_for_what_was_run(facts, found):
    name = "higher_order.cond"
    traces = traces_of(EXPORT, (written_calls(name)[0], Export("runs", operators=(name,))))
    operators = replace(facts.get(OPERATORS), overloads=tuple(found.values()))
    catalog = Catalog(stored_facts(Snapshot(build=facts.build, operators=operators, traces=traces)))
    cond, scan = (plain_blocks(pages.blocks(catalog, each)) for each in (name, "higher_order.scan"))
    assert "stays as it is" in cond
    assert "exported.run_decompositions()" in cond
    assert "After export: not run" in scan
    assert "run_decompositions" not in scan
    assert "implement it" not in scan


@pytest.mark.slow
def test_a_users_docstring_is_shown_as_text(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    page = atlas("op", "mine.twice", "--import", "own", cwd=tmp_path).stdout
    assert "Doubles <b>x</b>.\n" in page
    assert r"In red: \x1b[31m \udcff" in page
    assert "BSD" not in page
    page = atlas("op", "repeat_body", "--import", "own", cwd=tmp_path).stdout
    assert "repeat_body(body, times=2)" in page
    assert "Runs a body again." in page
