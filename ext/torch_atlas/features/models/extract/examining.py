"""Examines each target in a process of its own, so that one which fails costs no other."""

import logging
import sys
from contextlib import suppress
from functools import partial
from importlib import metadata

import msgspec
import torch
from msgspec.structs import replace

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.events import Request
from torch_atlas.core.project import Project
from torch_atlas.features.models.extract.calls import examined_calls
from torch_atlas.features.models.extract.listing import listed
from torch_atlas.features.models.extract.named_models import import_library
from torch_atlas.features.models.extract.obstacles import Obstacles
from torch_atlas.features.models.extract.programs import exported, with_dynamic_shapes
from torch_atlas.features.models.extract.targets import LoadedModel, loaded
from torch_atlas.features.models.extract.trying import RuntimeTrial, load_runtime
from torch_atlas.features.models.records import (
    ExaminedModel,
    ExaminedModels,
    ModelRequest,
    ModelRun,
    is_named,
    is_saved,
)
from torch_atlas.features.models.sharing import without_paths
from torch_atlas.features.runtimes.cures.evidence import passes
from torch_atlas.features.runtimes.records import RUNTIMES
from torch_atlas.worker import user_code
from torch_atlas.worker.interpreter import kept_for_good
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.messages import error_text

#: Models may be large, so few are in memory at once.
_AT_ONCE = 2
#: The job that exports a model, beside those that are named for a runtime.
_READING = ""
#: A step with this limit has none. It only waits for forks, which have their own.
_WAITING = 0.0
#: Listing a model takes several exports.
_EXPORTS_IN_A_LISTING = 4


def extract_own(request: Request) -> ExaminedModel:
    """Examine one model of ``atlas_models``. The options list the runtimes that are installed."""
    target = request.project.own("models")[request.name]
    order = ModelRequest([target], msgspec.json.decode(request.options, type=tuple[str, ...]), lists=False)
    model = extract(replace(request, options=msgspec.json.encode(order).decode())).by_target[target]
    if model.error:
        raise AtlasError(f"atlas_models[{request.name!r}]: {model.error}")
    return without_paths(model)


def extract(request: Request) -> ExaminedModels:
    logging.disable(logging.CRITICAL)
    order = msgspec.json.decode(request.options, type=ModelRequest)
    targets = list(dict.fromkeys(order.targets))
    for module in request.project.imports:
        user_code.import_module(module, "--import")
    # The forks share these, and a file may call an operator that another target's module registers.
    for target in (each for each in targets if ":" in each and (is_named(each) or not is_saved(each))):
        # The target's own process meets the error again, and reports it.
        with suppress(AtlasError):
            import_library(target) if is_named(target) else user_code.import_module(target.partition(":")[0], "model")
    with kept_for_good():
        torch.export.export(torch.nn.ReLU(), (torch.ones(1),), strict=False)
    if len(targets) > 1 and len(order.tried) == 1 and not order.lists:
        with suppress(Exception):
            load_runtime(order.tried[0], order.seconds)
    found = run_isolated(partial(_examined, order, request.project), targets, "", _AT_ONCE, memory="large")
    return ExaminedModels({target: _or_error(target, each) for target, each in zip(targets, found, strict=True)})


def _or_error(what: str, found: ExaminedModel | LostStepError) -> ExaminedModel:
    if not isinstance(found, LostStepError):
        return found
    if found.outcome == "hangs":
        return ExaminedModel(f"{what} took more than the limit, and was {found}. Move slow work out of it.")
    return ExaminedModel(f"{what} crashed: {found}.")


def _examined(order: ModelRequest, project: Project, target: str, guard: Guard) -> ExaminedModel:
    try:
        with guard.step("loading", order.seconds):
            model = loaded(target, project)
    except LostStepError as lost:
        return _or_error(f"Making {target}", lost)
    except AtlasError as error:
        return ExaminedModel(str(error))
    except Exception as error:
        return ExaminedModel(f"Making {target} raised {error_text(error)}")
    try:
        with guard.step("examining", _WAITING):
            return _tried_and_read(target, model, order, project)
    except (OSError, LostStepError) as error:
        return ExaminedModel(f"{target} could not be given a process of its own ({error}). Free some memory.")


def _tried_and_read(target: str, model: LoadedModel, order: ModelRequest, project: Project) -> ExaminedModel:
    runtimes = order.tried if model.has_weights else ()
    work = partial(_job, target, model, order, project)

    def done(*jobs: str) -> dict[str, ExaminedModel | ModelRun | LostStepError]:
        what = f"exporting {target}" * (_READING in jobs)
        return dict(zip(jobs, run_isolated(work, jobs, what, _AT_ONCE, memory="large"), strict=True))

    results = done(*runtimes, *[_READING] * (order.reads or order.lists or not runtimes))
    runs = {name: _as_run(results[name]) for name in runtimes}
    # Tracing passes over what export refuses, and gives a program that holds for these inputs alone.
    if _READING not in results and not all(passes(each) and not each.front_end for each in runs.values()):
        results |= done(_READING)
    found = results.get(_READING, ExaminedModel())
    assert not isinstance(found, ModelRun)
    is_training = model.program is None and model.module.training
    return replace(
        _or_error(f"Export of {target}", found),
        making=model.making,
        has_weights=model.has_weights,
        is_training=is_training,
        runs=runs,
        versions=_versions(runtimes),
    )


def _as_run(found: object) -> ModelRun:
    return found if isinstance(found, ModelRun) else ModelRun("not-run", f"Trying it failed: {found}.")


def _versions(runtimes: tuple[str, ...]) -> dict[str, str]:
    libraries = [each for each in ("transformers", "timm") if each in sys.modules]
    packages = [*libraries, *(each for name in runtimes for each in RUNTIMES[name].packages)]
    found = {name: each.version for name in packages for each in list(metadata.distributions(name=name))[:1]}
    return {"torch": str(torch.__version__)} | found


def _job(
    target: str, model: LoadedModel, order: ModelRequest, project: Project, job: str, guard: Guard
) -> ExaminedModel | ModelRun | LostStepError:
    try:
        with guard.step("the job", _WAITING):
            if job == _READING:
                return _read(target, model, order, project, guard)
            return RuntimeTrial(target, model, job, order.seconds).result()
    except LostStepError as lost:
        return lost
    except Exception as error:
        said = f"Examining {target} failed with {error_text(error)}. Please report this to torch-atlas."
        return ModelRun("not-run", said) if job else ExaminedModel(said)


def _read(target: str, model: LoadedModel, order: ModelRequest, project: Project, guard: Guard) -> ExaminedModel:
    try:
        with guard.step("export", order.seconds):
            source = exported(target, model, order)
    except AtlasError as error:
        if model.making and not model.has_weights:
            # Nothing has shown that the inputs which we guessed are right.
            return ExaminedModel(f"We found no inputs for {target}. Name a function that returns (module, inputs).")
        return ExaminedModel(refusal=Obstacles(target, model, error.__cause__ or error, order.seconds).refusal())
    found = examined_calls(source.program)
    try:
        with guard.step("listing", order.seconds * _EXPORTS_IN_A_LISTING):
            source = with_dynamic_shapes(target, model, source) if order.dynamic else source
            return replace(found, exported=listed(target, source, order, project) if order.lists else None)
    except AtlasError as error:
        return replace(found, error=str(error))
