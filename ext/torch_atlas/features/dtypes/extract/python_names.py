"""Observes the calls on the pages of Python names in every dtype."""

from functools import partial

import msgspec
from msgspec.structs import replace

from torch_atlas.core.request import Request
from torch_atlas.features.api.extract.samples import covered
from torch_atlas.features.api.records import Call
from torch_atlas.features.dtypes.extract.casting import NoCallError
from torch_atlas.features.dtypes.extract.declarations import declared
from torch_atlas.features.dtypes.extract.observing import cpp_names, observe
from torch_atlas.features.dtypes.extract.python_calls import calls_of
from torch_atlas.features.dtypes.records import Dtypes, Support
from torch_atlas.worker.isolation import Guard, LostStepError, run_isolated
from torch_atlas.worker.loading import load_operators
from torch_atlas.worker.messages import error_text


def extract(request: Request) -> Dtypes:
    load_operators(request.project)
    texts = msgspec.json.decode(request.options, type=dict[str, list[Call]])
    results = run_isolated(partial(_observed, texts), list(texts), "running Python calls in each dtype")
    support = {name: _with_declarations(name, found) for name, found in zip(texts, results, strict=True)}
    return Dtypes(support, cpp_names())


def _observed(texts: dict[str, list[Call]], name: str, guard: Guard) -> Support:
    try:
        calls = calls_of(texts[name], guard)
    except NoCallError as reason:
        return Support(reason=str(reason))
    except Exception as error:
        return Support(reason=f"Its call could not be made again: {error_text(error)}")
    return observe(name, calls, guard)


def _with_declarations(name: str, found: Support | LostStepError) -> Support:
    if isinstance(found, LostStepError):
        return Support(reason=f"Preparing its inputs {found.outcome}: {found}.")
    # A ModuleInfo only lists the dtypes that are worth testing, and an OpInfo's are not about its in-place form.
    infos = [each for each in covered().get(name, ()) if not hasattr(each, "module_cls")]
    is_in_place = name.endswith("_") and not any(each.name.endswith("_") for each in infos)
    return replace(found, declared=declared(infos, found)) if infos and not is_in_place else found
