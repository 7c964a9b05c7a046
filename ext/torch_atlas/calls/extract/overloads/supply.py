"""Where every observation gets its examples, so that all speak of the same ordinary call."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch

from torch_atlas.calls.extract.overloads.finding import ExampleFinder
from torch_atlas.calls.extract.overloads.kernels import family
from torch_atlas.calls.extract.overloads.opinfo import harvest
from torch_atlas.worker.isolation import Guard


class ExampleSupply:
    """Reads OpInfo for the ``wanted`` overloads. ``ops`` must hold their relatives too."""

    def __init__(self, ops: Mapping[str, Any], wanted: Iterable[str]) -> None:
        self._families: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, op in ops.items():
            if isinstance(op, torch._ops.OpOverload):
                self._families[family(name)][name] = op
        self._harvest = harvest({family(name) for name in wanted})

    def finder(self, name: str, guard: Guard) -> ExampleFinder:
        return ExampleFinder(name, self._families[family(name)], self._harvest, guard)
