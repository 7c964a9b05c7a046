"""Probes every cell of one quantizer: each distinct graph once, and then each distinct converted graph's lowering."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import NamedTuple

import msgspec
import torch
from msgspec.structs import replace

from torch_atlas.calls.extract.patterns.models import CannotProbeError
from torch_atlas.calls.patterns import Pattern
from torch_atlas.core.digests import digest
from torch_atlas.core.events import Request
from torch_atlas.core.machine import cpu_name
from torch_atlas.features.quantization.patterns.records import Mode
from torch_atlas.features.quantization.pt2e import scripts
from torch_atlas.features.quantization.pt2e.extract import graphs
from torch_atlas.features.quantization.pt2e.extract.models import with_model
from torch_atlas.features.quantization.pt2e.extract.own import recipes_of
from torch_atlas.features.quantization.pt2e.extract.trial import Trial
from torch_atlas.features.quantization.pt2e.known import KNOWN
from torch_atlas.features.quantization.pt2e.records import PLACES, Cell, Lowered, Place, Probed, Quantizer
from torch_atlas.worker import compat, patches, user_code
from torch_atlas.worker.build import cpu_lacks_vnni
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated

_LINEAR, _CONVOLUTION, _EMBEDDING = (Pattern(f"torch.nn.{name}") for name in ("Linear", "Conv2d", "Embedding"))


class _Seen(NamedTuple):
    cell: Cell
    #: Equal for converted graphs that get the same kernels. Empty if this one is not to be lowered.
    shape: str = ""


_Cells = dict[tuple[Mode, Place], _Seen]
#: For each mode, the layers that it quantizes alone, and that can therefore be neighbours.
_Layers = dict[Mode, list[Pattern]]


def extract(request: Request) -> Quantizer:
    logging.disable(logging.CRITICAL)
    quantizer = replace(_loaded(request), torch=str(torch.__version__), cpu=cpu_name())
    what = f"probing {request.name}"
    patterns = msgspec.json.decode(request.options, type=list[Pattern])
    layers = _quantized_layers(quantizer)

    keys = run_isolated(partial(_key, quantizer), patterns, f"exporting for {request.name}")
    firsts: dict[object, Pattern] = {}
    for key, pattern in zip(keys, patterns, strict=True):
        firsts.setdefault(key, pattern)
    answers = run_isolated(partial(_probe, quantizer, layers), list(firsts.values()), what)
    seen = {key: _or_not_run(quantizer, answer) for key, answer in zip(firsts, answers, strict=True)}
    cells = dict(zip(firsts, _with_lowerings(quantizer, list(firsts.values()), list(seen.values())), strict=True))
    results = {each.name: replace(_written(each), cells=cells[key]) for key, each in zip(keys, patterns, strict=True)}
    return replace(quantizer, patterns=results)


def _loaded(request: Request) -> Quantizer:
    """With all that it needs imported, so that no forked worker imports it again."""
    with kept_for_good():
        if known := KNOWN.get(request.name):
            recipes = {mode: known.recipe(mode) for mode in known.modes}
            exec("\n".join([scripts.OPENING, *recipes.values()]), {})
            if known.lowering == "inductor":
                # A forked worker cannot use its parent's pool of compilers.
                compat.private("torch._inductor.config").compile_threads = 1
            lacks_vnni = known.lowering == "inductor" and cpu_lacks_vnni()
            quantizer = Quantizer(request.name, recipes, known.strict, known.lowering, lacks_vnni)
        else:
            for module in request.project.imports:
                user_code.import_module(module, "atlas_imports")
            own = recipes_of(request.project.own("quantizers")[request.name])
        patches.apply((*patches.FOR_EXPORT, *patches.FOR_QUANTIZERS))
        if known and known.lowering == "xnnpack":
            patches.apply(patches.FOR_XNNPACK_QUANTIZER)
        # The first export loads half of torch.
        torch.export.export(torch.nn.ReLU(), (torch.zeros(1),))
    if not known:
        quantizer = Quantizer(request.name, {mode or _mode_of(recipe): recipe for mode, recipe in own.items()})
    packages = known.packages if known else ("torchao",)
    return replace(quantizer, versions={name: metadata.version(name) for name in packages})


def _alone(quantizer: Quantizer, patterns: Sequence[Pattern]) -> dict[tuple[Mode, Pattern], Cell]:
    """Those of these patterns that it quantizes."""
    jobs = [(mode, pattern) for mode in quantizer.recipes for pattern in patterns]

    def observed(job: tuple[Mode, Pattern], guard: Guard) -> Cell:
        return Trial(quantizer, with_model(job[1]), job[0]).observe(guard)

    cells = zip(jobs, run_isolated(observed, jobs, f"trying {quantizer.name}", cores=1), strict=True)
    return {job: cell for job, cell in cells if isinstance(cell, Cell) and cell.is_quantized}


def _quantized_layers(quantizer: Quantizer) -> _Layers:
    found = _alone(quantizer, (_LINEAR, _CONVOLUTION))
    return {mode: [pattern for each, pattern in found if each == mode] for mode in quantizer.recipes}


def _mode_of(recipe: str) -> Mode:
    """By what it does to the inputs of the layers that have weights."""
    cells = _alone(Quantizer("your quantizer", {"static": recipe}), (_LINEAR, _CONVOLUTION, _EMBEDDING)).values()
    if any("dynamic_" in cell.graph for cell in cells):
        return "dynamic"
    return "weight-only" if cells and not any("(x)" in cell.graph for cell in cells) else "static"


def _written(pattern: Pattern) -> Probed:
    with suppress(CannotProbeError):
        return with_model(pattern)
    return Probed(pattern)


def _key(quantizer: Quantizer, pattern: Pattern, guard: Guard) -> str:
    """Equal for spellings that the quantizer cannot tell apart. One that does not export is probed by itself."""
    with suppress(Exception):
        trial = Trial(quantizer, with_model(pattern), "static")
        exported = trial.exported()
        # Ours are set up globally. A user's may well treat a class of module in a way of its own.
        modules = "" if quantizer.name in KNOWN else graphs.modules_of(exported)
        traits = graphs.shape_of(exported, by_source=True), modules, len(pattern.items), trial.expected.tolist()
        return digest(repr(traits).encode())
    return pattern.name


def _probe(quantizer: Quantizer, layers: _Layers, pattern: Pattern, guard: Guard) -> _Cells:
    cells: _Cells = {}
    for mode in quantizer.recipes:
        try:
            probed = with_model(pattern)
            trial = Trial(quantizer, probed, mode)
            neighbours = trial.layers_around(convolutions=_CONVOLUTION in layers[mode])
            cells[mode, "alone"] = _seen(trial, alone := trial.observe(guard), lowers=alone.is_quantized)
            if _LINEAR not in layers[mode] and any(each.startswith("Linear") for each in neighbours):
                raise CannotProbeError(
                    "The quantizer leaves Linear in float, so we have no quantized neighbour for it."
                )
            trial = Trial(quantizer, probed, mode, neighbours)
            cell = trial.observe(guard)
            may_be_int8 = cell.is_quantized or (cell.outcome == "float" and graphs.is_fenced(trial.quantized))
            cells[mode, "between"] = _seen(trial, cell, lowers=may_be_int8 and not alone.is_quantized)
        except CannotProbeError as reason:
            for place in PLACES:
                cells.setdefault((mode, place), _Seen(Cell("not-run", str(reason))))
    return cells


def _seen(trial: Trial, cell: Cell, *, lowers: bool) -> _Seen:
    return _Seen(cell, digest(graphs.shape_of(trial.quantized, by_source=False).encode()) if lowers else "")


def _or_not_run(quantizer: Quantizer, answer: _Cells | LostStepError) -> _Cells:
    if not isinstance(answer, LostStepError):
        return answer
    lost = _Seen(Cell("not-run", f"Our own part of the probe {answer.outcome}: {answer}."))
    return {(mode, place): lost for mode in quantizer.recipes for place in PLACES}


def _with_lowerings(
    quantizer: Quantizer, patterns: Sequence[Pattern], results: Sequence[_Cells]
) -> list[dict[Mode, dict[Place, Cell]]]:
    jobs: dict[str, tuple[Pattern, Mode, Cell]] = {}
    for pattern, cells in zip(patterns, results, strict=True):
        for (mode, _), (cell, shape) in cells.items():
            if shape and quantizer.lowering:
                jobs.setdefault(shape, (pattern, mode, cell))
    answers = run_isolated(partial(_lower, quantizer), list(jobs.values()), f"lowering for {quantizer.name}")
    lowerings = {shape: each for shape, each in zip(jobs, answers, strict=True) if isinstance(each, Lowered)}

    def completed(mode: Mode, seen: _Seen) -> Cell:
        if not (lowered := lowerings.get(seen.shape)):
            return seen.cell
        has_same_numbers = jobs[seen.shape][1:] == (mode, seen.cell)
        return replace(seen.cell, lowered=lowered if has_same_numbers else replace(lowered, error_db=None))

    return [
        {mode: {place: completed(mode, cells[mode, place]) for place in PLACES} for mode in quantizer.recipes}
        for cells in results
    ]


def _lower(quantizer: Quantizer, job: tuple[Pattern, Mode, Cell], guard: Guard) -> Lowered:
    pattern, mode, cell = job
    trial = Trial(quantizer, with_model(pattern), mode, cell.neighbours)
    trial.observe(guard)
    return trial.lower(guard)
