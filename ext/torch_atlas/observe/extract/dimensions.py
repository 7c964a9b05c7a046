"""Exports with ``Dim.AUTO``, and reads which dimensions of its inputs a program has fixed or tied.

causes = Causes()
with causes.watching():
    program = export_dynamic(module, args)
with causes.watching(in_table=True):
    lowered = program.run_decompositions()
found = dimensions_of(program, causes)
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from torch_atlas.observe.dimensions import Cause, Condition, Dimension, Dimensions
from torch_atlas.observe.extract.causes import Causes

#: Export takes every dynamic size to be at least this.
_LEAST = 2
_FAR = 1009


def export_dynamic(module: Any, args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> Any:
    """Export with ``Dim.AUTO`` for every dimension of every tensor among the inputs."""
    shapes = torch.export.ShapesCollection()
    for each in tree_leaves((args, kwargs)):
        if isinstance(each, torch.Tensor):
            shapes[each] = dict.fromkeys(range(each.dim()), torch.export.Dim.AUTO)
    return torch.export.export(module, tuple(args), kwargs, dynamic_shapes=shapes, strict=False)


def dimensions_of(program: Any, causes: Causes | None = None) -> Dimensions:
    """Read a program as export returned it. What a table has fixed since then counts, as they share their symbols."""
    inputs = (node for node in program.graph.nodes if node.name in program.graph_signature.user_inputs)
    tensors = {node.name: node.meta["val"] for node in inputs if isinstance(node.meta.get("val"), torch.Tensor)}
    sizes = {f"{name}.shape[{index}]": size for name, each in tensors.items() for index, size in enumerate(each.shape)}
    return _Reader(sizes, causes or Causes()).read()


class _Reader:
    def __init__(self, sizes: Mapping[str, Any], causes: Causes) -> None:
        self._sizes, self._causes = sizes, causes
        nodes = {name: size.node for name, size in sizes.items() if isinstance(size, torch.SymInt)}
        self._shapes: Any = next((each.shape_env for each in nodes.values()), None)
        #: Each symbol that is left goes by the name of the first dimension that is just that symbol.
        self._names = {node.expr: name for name, node in reversed(nodes.items()) if node.expr.is_Symbol}
        self._example = {node.expr: node.hint for node in nodes.values() if node.expr.is_Symbol and node.hint}

    def read(self) -> Dimensions:
        conditions = dict(self._conditions())
        limited = set[Any]().union(*conditions.values())
        dimensions = tuple(self._dimension(name, size, limited) for name, size in self._sizes.items())
        return Dimensions(dimensions, tuple(conditions))

    def _dimension(self, name: str, size: Any, limited: set[Any]) -> Dimension:
        if not isinstance(size, torch.SymInt):
            is_thin = size < _LEAST and self._causes.watched
            return Dimension(name, "fixed", size, cause=Cause("example") if is_thin else Cause())
        now, example = size.node.expr, size.node.hint
        if now.is_number:
            return Dimension(name, "fixed", int(now), cause=self._replaced(size.node._expr, int(now)))
        if self._names.get(now) != name:
            first = self._sizes.get(self._names.get(now, ""), size)
            replaced = size if size.node._expr != now else first
            cause = self._replaced(replaced.node._expr)
            return Dimension(name, "tied", example, self._text(now), cause=cause)
        bounds = self._shapes.var_to_range[now]
        least = int(bounds.lower) if bounds.lower > _LEAST else None
        most = int(bounds.upper) if bounds.upper.is_Integer else None
        places = self._shapes.var_to_range_sloc.get(now) if most or (least and now not in limited) else None
        cause = self._causes.at(places.upper if most else places.lower) if places else Cause()
        return Dimension(name, "limited" if now in limited else "dynamic", example, "", least, most, cause)

    def _replaced(self, symbol: Any, size: int | None = None) -> Cause:
        return self._causes.at(self._shapes.replacements_slocs.get(symbol), size)

    def _conditions(self) -> Iterator[tuple[Condition, set[Any]]]:
        """Yield the guards that rule out larger sizes that no earlier one does, with the symbols that they bind.

        The others hold always, or for all but tiny sizes. A branch in the user's own code always counts.
        """
        ruled_out: set[int] = set()
        trials = list(self._trials())
        for guard in self._shapes.guards if self._shapes else ():
            holds = self._shapes.replace(guard.expr)
            if not holds.free_symbols or not holds.free_symbols <= self._example.keys():
                continue
            is_branch = self._causes.is_users_branch(guard.sloc) and not _is_bound(holds)
            if _is_inequality(holds) and not is_branch:
                continue
            fails = {number for number, trial in enumerate(trials) if _is_false(holds, trial)}
            if is_branch or fails - ruled_out:
                ruled_out |= fails
                demanded = next((int(each) for each in holds.args if each.is_Integer), None)
                grown = [{each for each, size in trials[n].items() if size != self._example[each]} for n in fails]
                bound = set().union(*(each for each in grown if len(each) == 1)) or holds.free_symbols
                yield Condition(self._text(holds), self._causes.at(guard.sloc, demanded)), bound

    def _trials(self) -> Iterator[dict[Any, int]]:
        """Yield the example with one size larger, and with all of them, within the bounds that are told anyway."""
        for symbols in (*([each] for each in self._example), list(self._example)):
            for times, more in ((1, 1), (1, 2), (1, 3), (2, 0), (2, 1), (_FAR, 0)):
                larger = {each: self._example[each] * times + more for each in symbols}
                if all(size <= self._shapes.var_to_range[each].upper for each, size in larger.items()):
                    yield self._example | larger

    def _text(self, expression: Any) -> str:
        from torch.fx.experimental.symbolic_shapes import SymExprPrinter

        names = {str(symbol): name for symbol, name in self._names.items()}
        return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), SymExprPrinter().doprint(expression))


def _is_inequality(expression: Any) -> bool:
    """Say whether a guard says that sizes differ, as tracing notes at each branch that it does not take."""
    return getattr(expression, "rel_op", "") == "!="


def _is_bound(expression: Any) -> bool:
    """Say whether it only gives one size a least or a greatest value, which that dimension tells itself."""
    is_order = getattr(expression, "rel_op", "") in ("<", "<=", ">", ">=")
    return is_order and len(expression.free_symbols) == 1 and all(each.is_Atom for each in expression.args)


def _is_false(expression: Any, sizes: Mapping[Any, int]) -> bool:
    try:
        return not expression.subs({each: sizes[each] for each in expression.free_symbols})
    except (ZeroDivisionError, TypeError):
        return False
