"""These fail when the pinned torch no longer uses a name that we patch. The patch then saves nothing."""

import pytest

from support.commands import python

pytestmark = [pytest.mark.pinned, pytest.mark.slow]

UNUSED = """
import torch, torch.ao.quantization as tq
from torch.ao.quantization import quantize_fx
from torch_atlas.worker import compat, patches

class Spy:
    used = False
    def __init__(self, value):
        self.value = value
    def _use(self):
        self.used = True
        return self.value
    __call__ = lambda self, *args, **kwargs: self._use()(*args, **kwargs)
    __getitem__ = lambda self, key: self._use()[key]
    __get__ = lambda self, owner, kind: self if owner is None else self._use().__get__(owner)
    __bool__ = lambda self: bool(self._use())

spies = {each: Spy(each.replacement(compat.private(*each[:2]))) for each in (*patches.FOR_EXPORT, *patches.FOR_PROBES)}
patches.apply(tuple(each._replace(replacement=lambda _, spy=spy: spy) for each, spy in spies.items()))
model, inputs = torch.nn.Sequential(torch.nn.Linear(2, 2)).eval(), (torch.randn(1, 2),)
torch.export.export(model, inputs, strict=False).run_decompositions()
quantize_fx.fuse_fx(model)
prepared = quantize_fx.prepare_fx(model, tq.get_default_qconfig_mapping(), inputs)
prepared(*inputs)
quantize_fx.convert_fx(prepared)
print([each[:2] for each, spy in spies.items() if not spy.used])
"""
TEMPLATES = """
import jinja2
compiled, compile = [], jinja2.Environment.from_string
jinja2.Environment.from_string = lambda self, source: compiled.append(source) or compile(self, source)
from torch_atlas.core.project import Project
from torch_atlas.worker.loading import load_operators
load_operators(Project())
from torch._inductor.codegen.common import KernelTemplate
print(len(compiled), KernelTemplate._template_from_string("{{ 1 + 1 }}").render())
"""
WITHOUT_COMPILER = """
import sys, torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch_atlas.worker.patches import DispatchMode

for base in (DispatchMode, TorchDispatchMode):
    class Passing(base):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            return op(*args, **(kwargs or {}))
    with Passing():
        torch.ones(1)
    print("torch._dynamo" in sys.modules)
"""


def test_export_and_fx_go_through_every_patched_name():
    assert python("-c", UNUSED).stdout == "[]\n"


def test_our_dispatch_mode_spares_the_import_that_a_plain_one_makes():
    assert python("-c", WITHOUT_COMPILER).stdout.split() == ["False", "True"]


def test_importing_the_lowerings_compiles_no_template_until_one_is_used():
    assert python("-c", TEMPLATES).stdout.split() == ["0", "2"]
