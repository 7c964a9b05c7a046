"""Applies a table through real export, and notes which entries served which call."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

import torch
import torch.fx.traceback

from torch_atlas.worker import patches
from torch_atlas.worker.loading import is_operator, overload_name


class WatchedTable:
    """``owner_in`` tells from a node's metadata which call it comes from, or None.

    With ``forgiving``, an entry that raises declines instead, so that one call's failure does not cost the others'.
    So does each of ``suspects``, at once: those may spoil the graph in a way that shows only when export ends.
    """

    def __init__(
        self,
        table: Mapping[Any, Any],
        owner_in: Callable[[Mapping[str, Any]], Hashable],
        *,
        forgiving: bool,
        suspects: Collection[Any] = (),
    ) -> None:
        self._table, self._owner_in, self._forgiving = table, owner_in, forgiving
        self._suspects = suspects if forgiving else ()
        self._depth = 0
        #: By owner: the entries that ran, in order, and every operator for which tracing looked for one.
        self.applied: dict[Hashable, dict[str, None]] = defaultdict(dict)
        self.looked_up: dict[Hashable, set[str]] = defaultdict(set)
        #: The owners whose result is void, since an entry was forgiven.
        self.failed: set[Hashable] = set()

    def apply_to(self, program: Any) -> Any:
        entries = {op: self._watched(op, function) for op, function in self._table.items() if is_operator(op)}
        with patches.table_lookups_reported(lambda op: self.looked_up[self._owner].add(overload_name(op))):
            return program.run_decompositions(entries)

    @property
    def _owner(self) -> Hashable:
        return self._owner_in(torch.fx.traceback.get_current_meta())

    def _watched(self, op: Any, function: Any) -> Any:
        def entry(*args: Any, **kwargs: Any) -> Any:
            owner = self._owner
            self.applied[owner][overload_name(op)] = None
            if op in self._suspects and owner is not None:
                self.failed.add(owner)
                return NotImplemented
            self._depth += 1
            try:
                return function(*args, **kwargs)
            except Exception:
                if not self._forgiving or self._depth > 1 or owner is None:
                    raise
                self.failed.add(owner)
                return NotImplemented
            finally:
                self._depth -= 1

        return entry
