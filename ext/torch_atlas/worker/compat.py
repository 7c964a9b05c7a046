"""Where PyTorch keeps the private things that we read, and all else that differs between its releases."""

import importlib
import pkgutil
from typing import Any

from torch_atlas.core import foreign_code
from torch_atlas.worker.messages import error_text


class NotInThisTorchError(Exception):
    """A module or a name has moved or gone. The part that needs it says so, and the rest still builds."""


LOWERINGS = "torch._inductor.lowering"
#: Imported in this order before any operator or table is read, since imports add to both.
REGISTERING_MODULES = (
    "torch._decomp",
    "torch._refs",
    "torch._prims",
    "torch.ao.quantization.fx._decomposed",
    "torch.export",
    "torch._inductor.decomposition",
    LOWERINGS,
)

#: Its modules register operators, and it does not import them all.
HIGHER_ORDER_PACKAGE = "torch._higher_order_ops"


QUANTIZATION = "torch.ao.quantization"
BACKEND_CONFIG = foreign_code.BACKEND_CONFIG

#: The values of the C++ enum at::QEngine, for a torch that no longer translates them.
ENGINE_IDS = {"none": 0, "fbgemm": 1, "qnnpack": 2, "onednn": 3, "x86": 4}


def private(module: str, attribute: str = "") -> Any:
    """Return a module of PyTorch's, or one of its attributes, or raise NotInThisTorchError."""
    try:
        return pkgutil.resolve_name(f"{module}:{attribute}") if attribute else importlib.import_module(module)
    except (ImportError, AttributeError) as error:
        name = f"{module}.{attribute}" if attribute else module
        if isinstance(error, ImportError) and not _is_about(error, module):
            # It is there, and needs a module that is missing or broken. One of the user's may have taken that name.
            raise NotInThisTorchError(f"Importing {module} raised {error_text(error)}") from error
        raise NotInThisTorchError(f"{name} is not in this torch") from error


def _is_about(error: ImportError, module: str) -> bool:
    """Say whether what could not be imported belongs to the package of ``module``."""
    return error.name.partition(".")[0] == module.partition(".")[0] if error.name else module in str(error)


def builtin_table(name: str) -> tuple[Any, str]:
    """Return one of PyTorch's tables, and the Python that gets it."""
    module, expression = foreign_code.TABLE_PLACES[name]
    attribute = expression.removesuffix("()")
    found = private(module, attribute)
    return found if attribute == expression else found(), foreign_code.table_recipe(name)


def builtin_backend(name: str) -> tuple[Any, str]:
    """Return one of PyTorch's backend configs, and the Python that gets it."""
    # The getters use this module without importing it.
    private(f"{BACKEND_CONFIG}.utils")
    return private(f"{BACKEND_CONFIG}.{name}", f"get_{name}_backend_config")(), foreign_code.backend_recipe(name)


def engine_ids() -> dict[str, int]:
    try:
        name_of = private("torch.backends.quantized", "_get_qengine_str")
    except NotInThisTorchError:
        return ENGINE_IDS
    return {name: number for number in range(16) if not (name := name_of(number)).startswith("*")}
