"""Probes every cell of one quantizer: each distinct graph once, and then each distinct converted graph's lowering."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple

import msgspec
import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import CannotProbeError, calls_holding
from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.digests import digest
from torch_atlas.core.events import Request
from torch_atlas.core.grouping import by_key
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.patterns.surveys import piece_name
from torch_atlas.features.quantization.pt2e import scripts
from torch_atlas.features.quantization.pt2e.extract import graphs
from torch_atlas.features.quantization.pt2e.extract.own import recipes_of
from torch_atlas.features.quantization.pt2e.extract.trial import QuantizerTrial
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


class _Result(NamedTuple):
    #: The spellings that the quantizer cannot tell apart. The first of them ran.
    alike: list[PatternCall]
    mode: Mode
    place: Placement
    cell: Converted
    #: It is equal for converted graphs that get the same kernels, and empty if this one is not to be lowered.
    shape: str = ""

    def note(self, notebook: Notebook[Quantizer]) -> None:
        for each in self.alike:
            notebook.note(probe_name(self.mode, self.place), each.call, self.cell)


def extract(request: Request) -> Quantizer:
    notebook, quantizer = Notebook(request, Quantizer), _loaded(request)
    targets = {each.name: _chosen(each) for each in msgspec.json.decode(request.options, type=list[Pattern])}
    probes = [probe_name(*each) for each in product(quantizer.recipes, PLACES)]
    written = (each for each in targets.values() if each.calls)
    if new := [each for each in written if not all(notebook.known(probe, each.call, Converted) for probe in probes)]:
        _lower_all(notebook, quantizer, list(_convert_all(notebook, quantizer, new)))
    return replace(quantizer, targets=dict(sorted(targets.items())), reports=notebook.survey().reports)


def _chosen(pattern: Pattern) -> PatternCall:
    try:
        return PatternCall(tuple(calls_holding(pattern, pattern.name)[:1]), pattern=pattern)
    except CannotProbeError as reason:
        return PatternCall(reason=str(reason), pattern=pattern)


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
        return replace(_made_by(request.name, recipes), strict=known.strict, lowering=known.lowering)
    return _made_by(request.name, {mode or _mode_of(recipe): recipe for mode, recipe in own.items()})


def _made_by(name: str, recipes: dict[Mode, str]) -> Quantizer:
    code = {piece_name(each): each for each in recipes.values()}
    return Quantizer(name=name, code=code, recipes={mode: piece_name(each) for mode, each in recipes.items()})


def _quantized_alone(quantizer: Quantizer, layers: Sequence[Pattern]) -> _Layers:
    def shown(job: tuple[Mode, Pattern], guard: Guard) -> Mode | None:
        trial = QuantizerTrial(quantizer, _chosen(job[1]), job[0])
        return graphs.mode_shown(trial.variables["quantized"]) if trial.observe(guard).is_quantized else None

    jobs = list(product(quantizer.recipes, layers))
    answers = zip(jobs, run_isolated(shown, jobs, f"trying {quantizer.name}", cores=1), strict=True)
    return {job: mode for job, mode in answers if isinstance(mode, str)}


def _mode_of(recipe: str) -> Mode:
    """Tell the mode of a user's quantizer from what it does to the layers that have weights."""
    quantizer = _made_by("your quantizer", {"static": recipe})
    shown = set(_quantized_alone(quantizer, (_LINEAR, _CONVOLUTION, _EMBEDDING)).values())
    return "dynamic" if "dynamic" in shown else "weight-only" if shown == {"weight-only"} else "static"


def _convert_all(notebook: Notebook[Quantizer], quantizer: Quantizer, chosen: list[PatternCall]) -> Iterator[_Result]:
    """Quantize each distinct model. Note the results that are complete, and yield those that are yet to be lowered."""
    layers = _quantized_alone(quantizer, (_LINEAR, _CONVOLUTION))
    keys = run_isolated(partial(_key, quantizer), chosen, f"exporting for {quantizer.name}")
    groups = list(by_key(zip(keys, chosen, strict=True)).values())

    def converted(alike: list[PatternCall], guard: Guard) -> list[_Result]:
        results = [each for mode in quantizer.recipes for each in _convert(quantizer, layers, alike, mode, guard)]
        for each in (each for each in results if not each.shape):
            each.note(notebook)
        return [each for each in results if each.shape]

    for alike, answer in zip(groups, notebook.run(converted, groups, f"probing {quantizer.name}"), strict=True):
        if isinstance(answer, LostStepError):
            for mode, place in product(quantizer.recipes, PLACES):
                _Result(alike, mode, place, Converted("not-run", unprepared(answer))).note(notebook)
        else:
            yield from answer


def _key(quantizer: Quantizer, chosen: PatternCall, guard: Guard) -> str:
    """Return a key that is equal for spellings that it cannot tell apart. One that does not export gets its own."""
    with suppress(Exception):
        trial = QuantizerTrial(quantizer, chosen, "static")
        trial.execute(trial.stages["export"])
        exported, expected = trial.variables["exported"], trial.variables["expected"]
        # Ours are set up globally. A user's may well treat a class of module in a way of its own.
        modules = "" if quantizer.name in KNOWN else graphs.modules_of(exported)
        traits = graphs.shape_of(exported, by_source=True), modules, len(chosen.pattern.items), expected.tolist()
        return digest(repr(traits).encode())
    return chosen.pattern.name


def _convert(
    quantizer: Quantizer, layers: _Layers, alike: list[PatternCall], mode: Mode, guard: Guard
) -> list[_Result]:
    """Quantize a model in one mode, first alone and then between layers that this mode quantizes."""
    results: list[_Result] = []

    def add(place: Placement, cell: Converted, *, lowers: bool = False) -> None:
        shape = lowers and quantizer.lowering and graphs.shape_of(trial.variables["quantized"], by_source=False)
        results.append(_Result(alike, mode, place, cell, digest(shape.encode()) if shape else ""))

    try:
        trial = QuantizerTrial(quantizer, alike[0], mode)
        neighbours = trial.layers_around(convolutions=(mode, _CONVOLUTION) in layers)
        add("alone", alone := trial.observe(guard), lowers=alone.is_quantized)
        if (mode, _LINEAR) not in layers and any(each.startswith("Linear") for each in neighbours):
            raise CannotProbeError("The quantizer leaves Linear in float, so we have no quantized neighbour for it.")
        trial = QuantizerTrial(quantizer, alike[0], mode, neighbours)
        cell = trial.observe(guard)
        may_be_int8 = cell.is_quantized or (cell.outcome == "float" and graphs.is_fenced(trial.variables["quantized"]))
        add("between", cell, lowers=may_be_int8 and not alone.is_quantized)
    except CannotProbeError as reason:
        for place in PLACES[len(results) :]:
            add(place, Converted("not-run", str(reason)))
    return results


def _lower_all(notebook: Notebook[Quantizer], quantizer: Quantizer, results: list[_Result]) -> None:
    """Lower the first converted graph of each shape, and note every result of that shape with its kernels."""

    def lower(group: list[_Result], guard: Guard) -> None:
        first = group[0]
        trial = QuantizerTrial(quantizer, first.alike[0], first.mode, first.cell.neighbours)
        trial.observe(guard)
        lowered = trial.lower(guard)
        for each in group:
            has_same_numbers = (each.mode, each.cell) == (first.mode, first.cell)
            own = lowered if has_same_numbers else replace(lowered, error_db=None)
            each._replace(cell=replace(each.cell, lowered=own)).note(notebook)

    groups = list(by_key((each.shape, each) for each in results).values())
    for group, lost in zip(groups, notebook.run(lower, groups, f"lowering for {quantizer.name}"), strict=True):
        for each in group if lost else ():
            each.note(notebook)
