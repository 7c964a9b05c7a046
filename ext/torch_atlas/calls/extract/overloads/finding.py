"""Finds the examples of each overload, so that every probe speaks of the same typical call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from torch_atlas.calls.architectures import RealForm, real_architectures
from torch_atlas.calls.extract.choosing import SampleSource, typical_call
from torch_atlas.calls.extract.overloads.example import Example, reseed, tensors_in, varied
from torch_atlas.calls.extract.overloads.guessing import NoGuessError, guesses
from torch_atlas.calls.extract.overloads.kernels import family, has_cpu_kernel, is_missing_kernel
from torch_atlas.calls.extract.overloads.oddness import idleness, shortlist
from torch_atlas.calls.extract.overloads.opinfo import harvest
from torch_atlas.calls.extract.overloads.trials import Trials, adapted_arguments
from torch_atlas.calls.extract.overloads.variations import ExampleRanking, not_contiguous, variations
from torch_atlas.calls.extract.real_forms import values_of
from torch_atlas.worker.declarations import find_siblings, variant_of
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.messages import error_text

_MOST_EXAMPLES = 12
#: So many real forms are always examples. Further ones count if they show something new.
_MOST_REAL, _MOST_REAL_TRIED = 4, 24
_NO_CPU_KERNEL = "This build has no kernel for it that takes dense CPU tensors."
# They print, read files, or change the state of the process.
_NEVER_CALLED = ("aten._print.", "aten.from_file.", "aten._cufft", "aten.record_stream.", "aten._backward.")
# They write past the end of a tensor that is too short, which harms whatever runs next.
_NEVER_GUESSED = ("aten._sobol_engine",)


@dataclass
class FoundExamples:
    #: The user's come first, then the real forms, and then our own typical call.
    examples: list[Example] = field(default_factory=list)
    #: All the others that eager mode accepted.
    spare: list[Example] = field(default_factory=list)
    #: Why there is none.
    reason: str = ""
    runs_on_cpu: bool = True
    #: What eager mode said to each example of the user's that it refused.
    refused: list[str] = field(default_factory=list)
    #: The real forms and our own typical call, unless the user gave examples.
    leading: list[Example] = field(default_factory=list)

    @property
    def working(self) -> Example:
        """Give the typical call, or a leading one if that does something to float32 data and it does not."""
        return min(self.leading or self.examples[:1], key=idleness)


class ExampleFinder:
    """Finds the examples of one overload. ``relatives`` are the overloads of its family, itself among them."""

    def __init__(
        self, name: str, relatives: Mapping[str, Any], harvest: Mapping[str, Sequence[Example]], guard: Guard
    ) -> None:
        self._name, self._op = name, relatives[name]
        self._relatives, self._harvest = relatives, harvest
        self._siblings = find_siblings({other: op._schema for other, op in relatives.items()})[name]
        functional = (relatives[each] for each in self._siblings if variant_of(relatives[each]._schema) == "functional")
        self.trials = Trials(self._op, next(functional, None), guard)

    def find(self, given: Sequence[Mapping[str, Any]]) -> FoundExamples:
        found = self.find_ours(given)
        real = self._real() if found.runs_on_cpu else []
        own = [each for each in found.examples if each.origin == "user"]
        if not real:
            return found
        shown, rest = real[:_MOST_REAL], real[_MOST_REAL:]
        texts = {each.text for each in shown}
        ours = [each for each in found.examples[len(own) :] if each.text not in texts]
        if own:
            return replace(found, examples=[*own, *shown, *ours])
        near = [*variations(self.trials, real[0]), *not_contiguous(self.trials, real[0])]
        spare = [each for each in (*near, *rest, *found.spare) if each.text != real[0].text]
        leading = [*shown, *(each for each in found.examples[:1] if each.text not in texts)]
        return FoundExamples([*shown, *ours], spare, refused=found.refused, leading=leading)

    def real_forms(self) -> Sequence[RealForm]:
        """Return the overload's real forms, or else the commonest one of its in-place, out= or functional sibling."""
        if own := real_architectures().of(self._name).forms:
            return own
        offered = (form for name in self._siblings for form in real_architectures().of(name).forms[:1])
        fitting = (each for each in offered if not self._op._schema.is_mutable or _suits_a_mutation(each))
        return sorted(fitting, key=lambda form: -len(form.users))[:1]

    def _real(self) -> list[Example]:
        """Make the real forms that eager mode accepts. Those that differ in nothing that export sees become one."""
        examples: dict[str, Example] = {}
        users: dict[str, set[int]] = defaultdict(set)
        is_own = bool(real_architectures().of(self._name).forms)
        for form in self.real_forms()[:_MOST_REAL_TRIED]:
            for example in self.trials.accepted([values_of(form.arguments)[1]], "model"):
                examples.setdefault(example.text, example)
                users[example.text].update(form.users if is_own else ())
        return [replace(each, used_by=len(users[text])) for text, each in examples.items()]

    def find_ours(self, given: Sequence[Mapping[str, Any]]) -> FoundExamples:
        """Find the examples that it has if no model calls it."""
        if self._name.startswith(_NEVER_CALLED):
            return FoundExamples(reason="It works on files, streams or the state of the process, so we do not call it.")
        if not has_cpu_kernel(self._op) and not given:
            return FoundExamples(reason=_NO_CPU_KERNEL, runs_on_cpu=False)
        reseed()
        examples = self.trials.accepted(given, "user")
        refused = [error_text(error) for error in self.trials.errors] if len(examples) < len(given) else []
        examples += self.trials.accepted((each.fresh() for each in self._harvest.get(self._name, ())), "opinfo")
        if len(examples) < 3:
            examples += self.trials.accepted(self._adapted(self._siblings, _MOST_EXAMPLES), "sibling")
        try:
            examples += self.trials.written()
            examples = examples or self._made_up()
        except NoGuessError as kind:
            return FoundExamples(reason=f"We have no example of its argument of type {kind}.", refused=refused)
        own = [each for each in examples if each.origin == "user"]
        found = examples[len(own) :]
        if first := typical_call(
            ExampleRanking(self.trials), SampleSource(own, is_deliberate=True), SampleSource(found)
        ):
            return self._arranged(first, own, found, refused)
        if any(map(is_missing_kernel, self.trials.errors)):
            return FoundExamples(reason=_NO_CPU_KERNEL, runs_on_cpu=False, refused=refused)
        said = f" The first gave {error_text(self.trials.errors[0])}" if self.trials.errors else ""
        return FoundExamples(reason=f"Eager mode accepted none of the inputs that we tried.{said}", refused=refused)

    def _arranged(self, first: Example, own: list[Example], found: list[Example], refused: list[str]) -> FoundExamples:
        if own:
            return FoundExamples(own + varied(found, _MOST_EXAMPLES), spare=found, refused=refused)
        others = [each for each in variations(self.trials, first) + found if each.text != first.text]
        spare = others + not_contiguous(self.trials, first)
        return FoundExamples([first, *varied(others, _MOST_EXAMPLES - 1)], spare=spare, refused=refused)

    def _made_up(self) -> list[Example]:
        reseed()
        # A cousin's arguments may mean something else here, so they count as guesses.
        cousins = [name for name in self._relatives if name != self._name and name not in self._siblings]
        return self.trials.accepted(self._adapted(cousins, 6), "schema", 6) or self._guessed()

    def _guessed(self) -> list[Example]:
        if self._name.startswith(_NEVER_GUESSED):
            return []
        return self.trials.accepted(guesses(self._op, {}), "schema", 3)

    def _adapted(self, names: Iterable[str], most: int) -> Iterator[dict[str, Any]]:
        for name in names:
            for example in shortlist(self._relatives[name], self._harvest.get(name, ()), most):
                if (arguments := adapted_arguments(self._op, self._relatives[name], example)) is not None:
                    yield arguments


def _suits_a_mutation(form: RealForm) -> bool:
    """Say whether a model might make this call in place or with out=: its input is no weight, and is contiguous."""
    given = tensors_in(values_of(form.arguments)[1].get("self"))
    return all(each.is_contiguous() and not isinstance(each, torch.nn.Parameter) for each in given)


class ExampleSupply:
    """Reads OpInfo for the ``wanted`` overloads. ``ops`` must hold their relatives too."""

    def __init__(self, ops: Mapping[str, Any], wanted: Iterable[str]) -> None:
        self._families: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, op in ops.items():
            if isinstance(op, torch._ops.OpOverload):
                self._families[family(name)][name] = op
        self._harvest = harvest({family(name) for name in wanted})
        # It is read once, for all the workers.
        real_architectures()

    def finder(self, name: str, guard: Guard) -> ExampleFinder:
        return ExampleFinder(name, self._families[family(name)], self._harvest, guard)
