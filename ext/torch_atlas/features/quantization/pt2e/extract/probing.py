"""Probes every cell of one quantizer: it converts each model, and then lowers each distinct converted graph."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import msgspec
import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import CannotProbeError, bare_call, calls_holding
from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.digests import digest
from torch_atlas.core.events import Request
from torch_atlas.core.grouping import by_key
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.patterns.surveys import piece_name
from torch_atlas.features.quantization.pt2e import scripts
from torch_atlas.features.quantization.pt2e.extract import graphs
from torch_atlas.features.quantization.pt2e.extract.own import recipes_of
from torch_atlas.features.quantization.pt2e.extract.trial import PatternModel, QuantizerTrial
from torch_atlas.features.quantization.pt2e.known import KNOWN
from torch_atlas.features.quantization.pt2e.records import (
    PLACES,
    Converted,
    PatternCall,
    Placement,
    Quantizer,
    probe_name,
)
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker import compat, patches, user_code
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated, unprepared

_LINEAR, _CONVOLUTION, _EMBEDDING = (Pattern(f"torch.nn.{name}") for name in ("Linear", "Conv2d", "Embedding"))
#: The mode that each layer shows, for the modes in which it is quantized alone.
_Layers = dict[tuple[Mode, Pattern], Mode]


_NO_NEIGHBOUR = "The quantizer leaves Linear in float, so we have no quantized neighbour for it."
_SAME_GRAPH = Converted("not-run", "A strict export gives the same graph.")


class _Result(NamedTuple):
    model: PatternModel
    mode: Mode
    place: Placement
    cell: Converted
    #: It is equal for converted graphs that get the same kernels, and empty if this one is not to be lowered.
    shape: str = ""

    def note(self, notebook: Notebook[Quantizer]) -> None:
        notebook.note(_probe(self.model, self.mode, self.place), self.model.call, self.cell)


def _probe(model: PatternModel, mode: Mode, place: Placement) -> str:
    return probe_name(mode, place, strict=model.way == "strict")


def extract(request: Request) -> Quantizer:
    notebook, quantizer = Notebook(request, Quantizer), _loaded(request)
    targets = {each.name: _chosen(each) for each in msgspec.json.decode(request.options, type=list[Pattern])}
    converter = _Converter(notebook, quantizer)
    _lower_all(notebook, quantizer, list(converter.convert_all([each for each in targets.values() if each.calls])))
    return replace(quantizer, targets=dict(sorted(targets.items())), reports=notebook.survey().reports)


def _chosen(pattern: Pattern) -> PatternCall:
    try:
        calls = calls_holding(pattern, pattern.name)[0], bare_call(pattern)
    except CannotProbeError as reason:
        return PatternCall(reason=str(reason), pattern=pattern)
    return PatternCall(tuple(filter(None, calls)), pattern=pattern)


def _loaded(request: Request) -> Quantizer:
    """Return a survey with only the quantizer's settings, and import all it needs, so that no fork does so again."""
    with kept_for_good():
        if known := KNOWN.get(request.name):
            recipes = {mode: known.recipe(mode) for mode in known.modes}
            exec("\n".join([scripts.OPENING, *recipes.values()]), {})
            if known.lowering == "inductor":
                # A forked worker cannot use its parent's pool of compilers.
                compat.private("torch._inductor.config").compile_threads = 1
        else:
            for module in request.project.imports:
                user_code.import_module(module, "atlas_imports")
            own = recipes_of(request.project.own("quantizers")[request.name])
        patches.apply((*patches.FOR_EXPORT, *patches.FOR_QUANTIZERS))
        if known and known.lowering == "xnnpack":
            patches.apply(patches.FOR_XNNPACK_QUANTIZER)
        # The first export loads half of torch.
        torch.export.export(torch.nn.ReLU(), (torch.zeros(1),))
    if known:
        return replace(_made_by(request.name, recipes), flow=known.flow, lowering=known.lowering)
    return _made_by(request.name, {mode or _mode_of(recipe): recipe for mode, recipe in own.items()})


def _made_by(name: str, recipes: dict[Mode, str]) -> Quantizer:
    code = {piece_name(each): each for each in recipes.values()}
    return Quantizer(name=name, code=code, recipes={mode: piece_name(each) for mode, each in recipes.items()})


def _quantized_alone(quantizer: Quantizer, layers: Sequence[Pattern]) -> _Layers:
    def shown(job: tuple[Mode, Pattern], guard: Guard) -> Mode | None:
        trial = QuantizerTrial(quantizer, PatternModel(job[1], _chosen(job[1]).call), job[0])
        return graphs.mode_shown(trial.variables["quantized"]) if trial.observe(guard).is_quantized else None

    jobs = list(product(quantizer.recipes, layers))
    answers = zip(jobs, run_isolated(shown, jobs, f"trying {quantizer.name}", cores=1), strict=True)
    return {job: mode for job, mode in answers if isinstance(mode, str)}


def _mode_of(recipe: str) -> Mode:
    """Tell the mode of a user's quantizer from what it does to the layers that have weights."""
    quantizer = _made_by("your quantizer", {"static": recipe})
    shown = set(_quantized_alone(quantizer, (_LINEAR, _CONVOLUTION, _EMBEDDING)).values())
    return "dynamic" if "dynamic" in shown else "weight-only" if shown == {"weight-only"} else "static"


class _Converter:
    """Quantizes the models of one quantizer, but for the cells that are known."""

    def __init__(self, notebook: Notebook[Quantizer], quantizer: Quantizer) -> None:
        self._notebook, self._quantizer, self._modes = notebook, quantizer, list(quantizer.recipes)
        self._layers = _quantized_alone(quantizer, (_LINEAR, _CONVOLUTION))
        self._reads_sources = quantizer.name in KNOWN and KNOWN[quantizer.name].reads_sources

    def convert_all(self, chosen: list[PatternCall]) -> Iterator[_Result]:
        """Note the results that are complete, and yield those that are yet to be lowered."""

        def converted(each: PatternCall, guard: Guard) -> list[_Result]:
            results = self._of_pattern(each, guard)
            for result in (result for result in results if not result.shape):
                result.note(self._notebook)
            return [result for result in results if result.shape]

        answers = self._notebook.run(converted, chosen, f"probing {self._quantizer.name}")
        for each, answer in zip(chosen, answers, strict=True):
            if isinstance(answer, LostStepError):
                for mode, place in product(self._modes, PLACES):
                    self._notebook.note(probe_name(mode, place), each.call, Converted("not-run", unprepared(answer)))
            else:
                yield from answer

    def _of_pattern(self, chosen: PatternCall, guard: Guard) -> list[_Result]:
        usual, cells = PatternModel(chosen.pattern, chosen.call), list(product(self._modes, PLACES))
        results = {cell: self._result(usual, *cell, guard) for cell in cells}
        others = [
            self._result(PatternModel(chosen.pattern, call, "bare"), self._modes[0], place, guard)
            for call, place in product(chosen.calls[1:], PLACES)
        ]
        # What a quantizer finds in a pattern alone it finds between layers too, so one cell shows if this matters.
        telling = results[self._modes[0], "between"]
        if self._reads_sources and telling.cell.graph:
            strict = usual._replace(way="strict")
            tried = self._result(strict, telling.mode, telling.place, guard)
            if tried.cell == _SAME_GRAPH or self._traits(tried.cell) == self._traits(telling.cell):
                others.append(tried._replace(cell=_SAME_GRAPH, shape=""))
            else:
                others += [tried, *(self._result(strict, *each, guard) for each in cells if results[each] != telling)]
        return [*results.values(), *others]

    def _traits(self, cell: Converted) -> object:
        """Return what decides a mark. The quantizer's annotations count only where no kernels are run."""
        return cell.graph if self._quantizer.lowering else (cell.graph, cell.outcome, cell.float_steps)

    def _result(self, model: PatternModel, mode: Mode, place: Placement, guard: Guard) -> _Result:
        lowers = bool(self._quantizer.lowering)
        known = self._notebook.earlier.find(_probe(model, mode, place), model.call, Converted)
        if known and not (lowers and known.is_quantized and not known.lowered):
            return _Result(model, mode, place, known)
        try:
            trial = QuantizerTrial(self._quantizer, model, mode)
            if place == "between":
                neighbours = trial.layers_around(convolutions=(mode, _CONVOLUTION) in self._layers)
                if (mode, _LINEAR) not in self._layers and any(each.startswith("Linear") for each in neighbours):
                    raise CannotProbeError(_NO_NEIGHBOUR)
                trial = QuantizerTrial(self._quantizer, model, mode, neighbours)
            cell = trial.observe(guard)
        except CannotProbeError as reason:
            return _Result(model, mode, place, Converted("not-run", str(reason)))
        converted = trial.variables.get("quantized")
        is_passed_over = place == "between" and cell.outcome == "float"
        may_be_int8 = is_passed_over and (graphs.is_fenced(converted) or graphs.may_be_fused(converted))
        shape = digest(graphs.shape_of(converted).encode()) if lowers and (cell.is_quantized or may_be_int8) else ""
        return _Result(model, mode, place, cell, shape)


def _lower_all(notebook: Notebook[Quantizer], quantizer: Quantizer, results: list[_Result]) -> None:
    """Lower the first converted graph of each shape, and note every result of that shape with its kernels."""

    def lower(group: list[_Result], guard: Guard) -> None:
        first = group[0]
        trial = QuantizerTrial(quantizer, first.model, first.mode, first.cell.neighbours)
        trial.observe(guard)
        lowered = trial.lower(guard)
        for each in group:
            has_same_numbers = (each.mode, each.cell) == (first.mode, first.cell)
            own = lowered if has_same_numbers else replace(lowered, borrowed=True)
            each._replace(cell=replace(each.cell, lowered=own)).note(notebook)

    groups = list(by_key((each.shape, each) for each in results).values())
    for group, lost in zip(groups, notebook.run(lower, groups, f"lowering for {quantizer.name}"), strict=True):
        for each in group if lost else ():
            each.note(notebook)
