"""Observes the calls on the pages of Python names in every dtype, by making the dtype a parameter of their text."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any

import msgspec
import torch
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.overloads.example import named, parameters, tensors_in
from torch_atlas.calls.extract.overloads.guessing import INDEX_TENSOR, MASK_TENSOR
from torch_atlas.calls.extract.python.running import inputs_of, model_of
from torch_atlas.calls.extract.python.samples import covered
from torch_atlas.core.events import Request
from torch_atlas.features.dtypes.extract.casting import (
    Arguments,
    CastableCall,
    NoCallError,
    follows,
    is_integral,
    torch_dtypes,
)
from torch_atlas.features.dtypes.extract.declarations import declared
from torch_atlas.features.dtypes.extract.observing import cpp_names, observe
from torch_atlas.features.dtypes.records import IN_EACH_DTYPE, DeclaredDtypes, DtypeChoice, DtypeRun, Dtypes
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker.isolation import Guard, LostStepError, unprepared
from torch_atlas.worker.loading import load_operators
from torch_atlas.worker.messages import error_text
from torch_atlas.worker.patches import DispatchMode
from torch_atlas.worker.values import leaves

_MOST_CALLS = 6
_MODULE, _DTYPE = "module", "dtype"


def _calls_of(texts: Sequence[Call], guard: Guard) -> list[CastableCall]:
    """Make the typical call castable, and those of its variants that do real work on data of the same dtype."""
    with guard.step("the ordinary call"):
        calls = [castable(texts[0])]
    for number, text in enumerate(texts[1:]):
        if len(calls) < _MOST_CALLS and not any(_DTYPE in each.name for each in text.differs):
            with suppress(Exception), guard.step(f"variant {number}"):
                other = castable(text)
                if (other.dtype, other.cast_arguments[0]) == (
                    calls[0].dtype,
                    calls[0].cast_arguments[0],
                ) and _does_work(other):
                    calls.append(other)
    return calls


def _does_work(call: CastableCall) -> bool:
    given = tensors_in(call.arguments[call.cast_arguments[0]])
    made = call.run(call.in_dtype(call.dtype), call.dtype)
    is_unchanged = any(one.dtype == other.dtype and torch.equal(one, other) for one in given for other in made[:1])
    return not is_unchanged and all(each.numel() > 1 for each in given)


def castable(text: Call) -> CastableCall:
    """Make a written call castable. Raise NoCallError if it has no dtype to change."""
    arguments: Arguments = dict(zip(text.inputs, inputs_of(text), strict=True))
    dtypes = {name: each.dtype for name, each in arguments.items() if not is_integral(each.dtype)}
    tree = ast.parse(text.expression.replace("self.layer", _MODULE, 1), mode="eval")
    if text.members:
        arguments[_MODULE] = module = model_of(text).layer
        weights = [each.dtype for each in module.state_dict().values() if not is_integral(each.dtype)]
        dtypes |= {_MODULE: weights[0]} if weights else {}
    dtypes = dtypes or {name: each.dtype for name, each in arguments.items() if _is_integer_data(name, each)}
    if not dtypes:
        dtypes[_DTYPE] = arguments[_DTYPE] = _given_a_dtype(tree, arguments)
    dtype = next(iter(dtypes.values()))
    if dtype not in torch_dtypes().values():
        raise NoCallError("It takes quantized or packed tensors.")
    scalars = _lifted_scalars(tree, arguments) if _DTYPE not in dtypes else {}
    cast_arguments = tuple(name for name, each in dtypes.items() if follows(each, dtype))
    run = partial(_run, _compiled(tree))
    return CastableCall(run, arguments | scalars, dtype, cast_arguments, tuple(scalars), changes=lambda: text.differs)


def _is_integer_data(name: str, value: Any) -> bool:
    return isinstance(value, torch.Tensor) and not (INDEX_TENSOR.search(name) or MASK_TENSOR.search(name))


def _compiled(tree: ast.Expression) -> CodeType:
    return compile(ast.fix_missing_locations(tree), "<call>", "eval")


def _run(code: CodeType, arguments: Arguments, dtype: torch.dtype) -> list[torch.Tensor]:
    return tensors_in(eval(code, {"torch": torch} | arguments))


def _given_a_dtype(tree: ast.Expression, arguments: Arguments) -> torch.dtype:
    """Add ``dtype=dtype`` to the call of a factory, and return its default dtype."""
    with suppress(Exception):
        default: torch.dtype = tensors_in(eval(_compiled(tree), {"torch": torch} | arguments))[0].dtype
        assert isinstance(tree.body, ast.Call)
        tree.body.keywords = [each for each in tree.body.keywords if each.arg != _DTYPE]
        tree.body.keywords.append(ast.keyword(_DTYPE, ast.Name(_DTYPE, ast.Load())))
        eval(_compiled(tree), {"torch": torch, _DTYPE: default} | arguments)
        return default
    raise NoCallError("It takes no dtype, and no tensor other than indices or a mask.")


class _Operands(DispatchMode):
    """Gathers the numbers that operators take as operands, unlike a probability or a size."""

    def __init__(self) -> None:
        super().__init__()
        self.numbers: set[float] = set()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        values = named(op, args, kwargs or {})
        for each in parameters(op):
            if each.plain_type in ("number", "Tensor"):
                self.numbers |= {abs(one) for one in leaves(values.get(each.name)) if type(one) in (int, float)}
        return op(*args, **(kwargs or {}))


def _lifted_scalars(tree: ast.Expression, arguments: Arguments) -> dict[str, float]:
    """Put a variable in place of each literal operand, so that it can follow the dtype."""
    operands = _Operands()
    lifted: dict[str, float] = {}
    # Here a mode sees composites before they are opened.
    with suppress(Exception), torch.inference_mode():
        copies = {name: each.clone() for name, each in arguments.items() if isinstance(each, torch.Tensor)}
        with operands:
            eval(_compiled(tree), {"torch": torch} | copies)

    class Lifting(ast.NodeTransformer):
        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            value = node.value
            if isinstance(value, bool) or not isinstance(value, int | float) or value not in operands.numbers:
                return node
            lifted[name := f"number{len(lifted)}"] = value
            return ast.Name(name, ast.Load())

    Lifting().visit(tree)
    return lifted


def extract(request: Request) -> Dtypes:
    load_operators(request.project)
    notebook, every = Notebook(request, Dtypes), msgspec.json.decode(request.options, type=dict[str, list[Call]])

    def observed(name: str, guard: Guard) -> DtypeChoice:
        try:
            calls = _calls_of(every[name], guard)
        except NoCallError as reason:
            return DtypeChoice(reason=str(reason))
        except LostStepError as lost:
            return DtypeChoice(reason=unprepared(lost))
        except Exception as error:
            return DtypeChoice(reason=f"Its call could not be made again: {error_text(error)}")
        notebook.once(IN_EACH_DTYPE, every[name][0], DtypeRun, lambda: observe(name, calls, guard))
        return DtypeChoice((replace(every[name][0].plain, differs=every[name][0].differs),))

    targets = notebook.choose(observed, list(every), DtypeChoice, "running Python calls in each dtype")
    found = notebook.survey(targets=targets, cpp_names=cpp_names())
    return replace(found, targets={name: replace(targets[name], declared=_declared(name, found)) for name in targets})


def _declared(name: str, found: Dtypes) -> DeclaredDtypes:
    # A ModuleInfo only lists the dtypes that are worth testing, and an OpInfo's are not about its in-place form.
    infos = [each for each in covered().get(name, ()) if not hasattr(each, "module_cls")]
    is_in_place = name.endswith("_") and not any(each.name.endswith("_") for each in infos)
    return declared(infos, found.of(name)) if infos and not is_in_place else DeclaredDtypes()
