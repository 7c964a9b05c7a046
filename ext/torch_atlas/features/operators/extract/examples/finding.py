"""Chooses the examples of one overload. Each has run in eager mode."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from torch_atlas.features.operators.extract.examples.adapting import adapted_arguments, blank, with_outs
from torch_atlas.features.operators.extract.examples.example import Example, call, parameters, reseed, varied
from torch_atlas.features.operators.extract.examples.guessing import NoGuessError, guesses
from torch_atlas.features.operators.extract.examples.kernels import has_cpu_kernel, is_missing_kernel
from torch_atlas.features.operators.extract.examples.written import written_for
from torch_atlas.features.operators.extract.siblings import find_siblings, variant_of
from torch_atlas.features.operators.records import Origin
from torch_atlas.worker.isolation import Guard, LostStepError
from torch_atlas.worker.messages import error_text

_MOST_EXAMPLES = 12
_MOST_CRASHES = 3
_NO_CPU_KERNEL = "This build has no kernel for it that takes dense CPU tensors."
# They print, read files, or change the state of the process.
_NEVER_CALLED = ("aten._print.", "aten.from_file.", "aten._cufft", "aten.record_stream.", "aten._backward.")
# They write past the end of a tensor that is too short, which harms whatever runs next.
_NEVER_GUESSED = ("aten._sobol_engine",)


@dataclass
class FoundExamples:
    examples: list[Example] = field(default_factory=list)
    #: Why there is none.
    reason: str = ""
    runs_on_cpu: bool = True
    #: What eager mode said to each example of the user's that it refused.
    refused: list[str] = field(default_factory=list)


class ExampleFinder:
    """``relatives`` are the overloads of the same family, this one among them."""

    def __init__(
        self, name: str, relatives: Mapping[str, Any], harvest: Mapping[str, Sequence[Example]], guard: Guard
    ) -> None:
        self._name, self._op = name, relatives[name]
        self._relatives, self._harvest, self._guard = relatives, harvest, guard
        self._siblings = find_siblings({other: op._schema for other, op in relatives.items()})[name]
        functional = (relatives[each] for each in self._siblings if variant_of(relatives[each]._schema) == "functional")
        self._functional = next(functional, None)
        self._errors: list[Exception] = []
        self._attempts = 0

    def find(self, given: Sequence[Mapping[str, Any]]) -> FoundExamples:
        if self._name.startswith(_NEVER_CALLED):
            return FoundExamples(reason="It works on files, streams or the state of the process, so we do not call it.")
        if not has_cpu_kernel(self._op) and not given:
            return FoundExamples(reason=_NO_CPU_KERNEL, runs_on_cpu=False)
        reseed()
        examples = self._accepted(given, "user")
        refused = [error_text(error) for error in self._errors] if len(examples) < len(given) else []
        examples += self._accepted((each.fresh() for each in self._harvest.get(self._name, ())), "opinfo")
        if len(examples) < 3:
            examples += self._accepted(self._adapted(self._siblings, _MOST_EXAMPLES), "sibling")
        try:
            examples = examples or self._made_up()
        except NoGuessError as kind:
            return FoundExamples(reason=f"We have no example of its argument of type {kind}.", refused=refused)
        if examples:
            own = [each for each in examples if each.origin == "user"]
            return FoundExamples(own + varied(examples[len(own) :], _MOST_EXAMPLES), refused=refused)
        if any(map(is_missing_kernel, self._errors)):
            return FoundExamples(reason=_NO_CPU_KERNEL, runs_on_cpu=False, refused=refused)
        first = f" The first gave {error_text(self._errors[0])}" if self._errors else ""
        return FoundExamples(reason=f"Eager mode accepted none of the inputs that we tried.{first}", refused=refused)

    def _made_up(self) -> list[Example]:
        reseed()
        written = list(written_for(self._name))
        if examples := [each for known in written for each in self._accepted(guesses(self._op, known), "written", 1)]:
            return examples
        # A cousin's arguments may mean something else here, so they count as guesses.
        cousins = [name for name in self._relatives if name != self._name and name not in self._siblings]
        return self._accepted(self._adapted(cousins, 6), "schema", 6) or self._guessed()

    def _guessed(self) -> list[Example]:
        if self._name.startswith(_NEVER_GUESSED):
            return []
        examples = self._accepted(guesses(self._op, {}), "schema", 3)
        halves = [{name: _halved(value) for name, value in each.fresh().items()} for each in examples[:1]]
        return examples + self._accepted(halves, "schema")

    def _adapted(self, names: Iterable[str], most: int) -> Iterator[dict[str, Any]]:
        for name in names:
            for example in varied(self._harvest.get(name, ()), most):
                if (arguments := adapted_arguments(self._op, self._relatives[name], example)) is not None:
                    yield arguments

    def _accepted(self, candidates: Iterable[Mapping[str, Any]], origin: Origin, most: int = 1000) -> list[Example]:
        examples: dict[str, Example] = {}
        for arguments in candidates:
            if len(examples) >= most or sum(isinstance(each, LostStepError) for each in self._errors) >= _MOST_CRASHES:
                break
            self._attempts += 1
            try:
                with self._guard.step(f"eager {self._attempts}"):
                    example = self._run(arguments, origin)
                examples.setdefault(f"{len(examples)}" if origin == "user" else example.text, example)
            except Exception as error:
                self._errors.append(error)
        return list(examples.values())

    def _run(self, arguments: Mapping[str, Any], origin: Origin) -> Example:
        errors = []
        for complete in with_outs(self._op, self._functional, arguments):
            used = Example.of(self._op, complete, origin).fresh()
            try:
                call(self._op, self._op, used)
            except Exception as error:
                errors.append(error)
                continue
            outs = {each.name: blank(used[each.name]) for each in parameters(self._op) if each.is_out}
            return Example.of(self._op, complete | outs, origin)
        raise errors[0]


def _halved(value: Any) -> Any:
    if isinstance(value, list):
        return [_halved(item) for item in value]
    dense_float = isinstance(value, torch.Tensor) and value.dtype == torch.float32 and value.layout == torch.strided
    return value.half() if dense_float else value
