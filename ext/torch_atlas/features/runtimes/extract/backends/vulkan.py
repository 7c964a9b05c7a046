"""ExecuTorch's Vulkan delegate, which needs a GPU to run."""

from torch_atlas.features.runtimes.extract.backends.executorch_portable import edge_table
from torch_atlas.features.runtimes.extract.reading import Registry, entries_of_object
from torch_atlas.worker import compat

_PACKAGE = "executorch.backends.vulkan"


def read() -> Registry:
    keys = list(compat.private(f"{_PACKAGE}.op_registry", "vulkan_supported_ops"))
    preserved = compat.private(f"{_PACKAGE}.partitioner.vulkan_partitioner", "ops_not_to_decompose")
    return Registry(entries_of_object(keys, "executorch"), edge_table(preserved), drops_assertions=True)
