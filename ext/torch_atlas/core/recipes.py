"""The Python that gets PyTorch's own tables and backend configs."""

#: Module and expression of each table.
TABLE_PLACES = {
    "jit": ("torch.jit._decompositions", "decomposition_table"),
    "decomp": ("torch._decomp", "decomposition_table"),
    "export": ("torch.export", "default_decompositions()"),
    "inductor": ("torch._inductor.decomposition", "select_decomp_table()"),
    "jvp": ("torch._decomp.decompositions_for_jvp", "decomposition_table_for_jvp"),
}
BACKEND_CONFIG = "torch.ao.quantization.backend_config"


def table_recipe(name: str) -> str:
    """Return Python that leaves the table in a variable called ``table``."""
    module, expression = TABLE_PLACES[name]
    return f"from {module} import {expression.removesuffix('()')}\n\ntable = {expression}"


def backend_recipe(name: str) -> str:
    """Return Python that leaves the BackendConfig in a variable called ``config``."""
    getter = f"get_{name}_backend_config"
    return (
        f"import {BACKEND_CONFIG}.utils  # the getter needs it loaded\n"
        f"from {BACKEND_CONFIG}.{name} import {getter}\n\nconfig = {getter}()"
    )
