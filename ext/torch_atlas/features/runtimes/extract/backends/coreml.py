"""Core ML, which converts anywhere and runs only on Apple's systems."""

from torch_atlas.features.op_sets.records import OpSetEntry
from torch_atlas.features.runtimes.extract.reading import Registry, entries_of_object
from torch_atlas.worker import compat
from torch_atlas.worker.loading import dispatcher_overloads

RUN = """\
import coremltools


def run(model, inputs):
    coremltools.convert(torch.export.export(model, inputs).run_decompositions({}), skip_model_load=True)"""

_FRONT_END = "coremltools.converters.mil.frontend.torch"


def read() -> Registry:
    """Its keys are names of its own, so each overload is looked up as its converter would."""
    utils = compat.private(f"{_FRONT_END}.utils")
    keys = compat.private(f"{_FRONT_END}.torch_op_registry", "_TORCH_OPS_REGISTRY").name_to_func_mapping
    looked_up = {
        name: utils.unify_inplace_and_functional(utils.sanitize_op_kind(name)) for name in dispatcher_overloads()
    }
    served = entries_of_object([name for name, key in looked_up.items() if key in keys])
    # The brackets keep a name that only its TorchScript front end meets from being read as an overload.
    others = [OpSetEntry(f"<{key}>") for key in sorted(keys.keys() - looked_up.values())]
    return Registry([*served, *others], {}, keys=len(keys))
