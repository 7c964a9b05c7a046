import sys
import types

import pytest

from torch_atlas.features.decompositions.extract.fingerprints import fingerprint

BASE = """
import functools, math, torch, fingerprinted_helpers
SCALES = {"a": [2.0]}
WEIGHT = torch.tensor([1.0])
UNUSED = 1

def outer(offset):
    def inner(x, power=2):
        from fingerprinted_helpers import late
        return late(fingerprinted_helpers.used(x)) ** power * SCALES["a"][0] * WEIGHT + offset + math.pi + again(x)
    return inner

def again(x):
    return [again(each) for each in x] or torch.ops.aten.neg.default(x)

entry = functools.partial(outer(3), power=4)
# helpers
def used(x): return x + 5
def late(x): return x - 6
def idle(x): return x * 7
"""


def fingerprint_of(source, monkeypatch):
    code, _, helpers = source.partition("# helpers")
    monkeypatch.setitem(sys.modules, "fingerprinted_helpers", module := types.ModuleType("fingerprinted_helpers"))
    exec(helpers, vars(module))
    exec(code, scope := {"__name__": "backend"})
    return fingerprint(scope["entry"])


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("[2.0]", "[2.5]", True),
        ("[1.0]", "[1.5]", True),
        ("outer(3)", "outer(3.0)", True),
        ("power=4", "power=5", True),
        ("math.pi", "math.e", True),
        ("aten.neg", "aten.abs", True),
        ("again(each)", "again(-each)", True),
        ("x + 5", "x + 50", True),
        ("x - 6", "x + 6", True),
        ("x * 7", "x * 70", False),
        ("UNUSED = 1", "UNUSED = 2\n\n# A comment moves every line.", False),
    ],
)
def test_it_changes_with_what_the_entry_runs_and_with_nothing_else(monkeypatch, old, new, matters):
    before, after = (fingerprint_of(each, monkeypatch) for each in (BASE, BASE.replace(old, new)))
    assert before[1] and after[1]
    assert (before != after) == matters


@pytest.mark.parametrize("reached", ["type('Settings', (), {})()", "lambda: globals()"])
def test_it_says_when_it_cannot_see_all(monkeypatch, reached):
    assert not fingerprint_of(BASE.replace("[2.0]", f"[{reached}]"), monkeypatch)[1]
