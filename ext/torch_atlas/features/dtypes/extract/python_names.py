"""Observes the calls on the pages of Python names in every dtype."""

import msgspec
from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.calls.extract.python.samples import covered
from torch_atlas.core.request import Request
from torch_atlas.features.dtypes.extract.casting import NoCallError
from torch_atlas.features.dtypes.extract.declarations import declared
from torch_atlas.features.dtypes.extract.observing import cpp_names, observe
from torch_atlas.features.dtypes.extract.python_calls import calls_of
from torch_atlas.features.dtypes.records import IN_EACH_DTYPE, DeclaredDtypes, DtypeChoice, DtypeRun, Dtypes
from torch_atlas.observe.extract.notebook import Notebook
from torch_atlas.worker.isolation import Guard
from torch_atlas.worker.loading import load_operators
from torch_atlas.worker.messages import error_text


def extract(request: Request) -> Dtypes:
    load_operators(request.project)
    notebook, every = Notebook(request, Dtypes), msgspec.json.decode(request.options, type=dict[str, list[Call]])

    def observed(name: str, guard: Guard) -> DtypeChoice:
        try:
            calls = calls_of(every[name], guard)
        except NoCallError as reason:
            return DtypeChoice(reason=str(reason))
        except Exception as error:
            return DtypeChoice(reason=f"Its call could not be made again: {error_text(error)}")
        notebook.once(IN_EACH_DTYPE, every[name][0], DtypeRun, lambda: observe(name, calls, guard))
        return DtypeChoice((every[name][0].plain,))

    targets = notebook.choose(observed, list(every), DtypeChoice, "running Python calls in each dtype")
    found = notebook.survey(targets=targets, cpp_names=cpp_names())
    return replace(found, targets={name: replace(targets[name], declared=_declared(name, found)) for name in targets})


def _declared(name: str, found: Dtypes) -> DeclaredDtypes:
    # A ModuleInfo only lists the dtypes that are worth testing, and an OpInfo's are not about its in-place form.
    infos = [each for each in covered().get(name, ()) if not hasattr(each, "module_cls")]
    is_in_place = name.endswith("_") and not any(each.name.endswith("_") for each in infos)
    return declared(infos, found.of(name)) if infos and not is_in_place else DeclaredDtypes()
