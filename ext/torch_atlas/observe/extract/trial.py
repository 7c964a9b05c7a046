"""Runs a script stage by stage, so that a failure is laid on the stage in which it came."""

import functools
from collections.abc import Callable, Mapping
from types import CodeType
from typing import Any, TypeVar

from torch_atlas.observe.extract.notebook import failure
from torch_atlas.observe.observation import Observation
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import root_error_text

T = TypeVar("T", bound=Observation)


class Trial:
    """Holds the variables of one script, starting with those that it is given."""

    def __init__(self, **variables: Any) -> None:
        self.variables = variables

    def execute(self, *sources: str) -> None:
        for source in sources:
            exec(_compiled(source), self.variables)

    def failure_in(
        self,
        stages: Mapping[str, str],
        kind: type[T],
        guard: Guard,
        seconds: float,
        *,
        label: str = "",
        describe: Callable[[Exception], str] = root_error_text,
        after: Callable[[str], None] = lambda stage: None,
    ) -> T | None:
        """Run the source of each stage in turn, and return the observation of the first that fails, if one does.

        ``label`` tells apart the scripts of one task. ``after`` is called with each stage that has succeeded.
        """
        for stage, source in stages.items():
            try:
                with guard.step(f"{label} {stage}", seconds):
                    self.execute(source)
            except Exception as error:
                return failure(kind, error, describe, stage=stage)
            after(stage)
        return None


@functools.lru_cache(maxsize=256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<probe>", "exec", dont_inherit=True)
