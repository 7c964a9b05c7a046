"""This tells the Python that we write from other text, since a snapshot may come from someone else.

A text passes if each word of it is one that our own scripts use: each kind of syntax, name, attribute, string, import
and comment. Our scripts only compute with tensors, so no mixture of their words reaches a file, a module or a process.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property

#: The reason in the place of an observation whose call did not pass.
NOT_OURS = "The snapshot's call has Python that torch-atlas does not write, so it is left out."

# A line that names an encoding counts among the first two of a script, so those must be ours.
_WARNING = """\
# These lines are from the snapshot, and torch-atlas cannot check them.
# If you trust them, remove their comment marks and the raise below."""
_STOP = 'raise SystemExit("Read the lines from the snapshot first.")'

#: Below these a whole dotted name is one word, so that no module can be handed around as a value.
_MODULE_PATH = re.compile(r"(torch|tq|quantize_fx|operator)(\.\w+)*")
#: What these return can open files or import modules, so they pass only in the very texts that we write.
_BEYOND_TENSORS = frozenset({".numpy", ".storage", ".storage_type", ".untyped_storage"})


def commented_out(code: str) -> str:
    """Return the code as a comment that says where it is from, and a statement that ends the script there."""
    return "\n".join([_WARNING, *(f"# {line}".rstrip() for line in code.splitlines()), _STOP])


def is_commented_out(code: str) -> bool:
    return _WARNING in code


def known_or_commented_out(code: str, known: Collection[str]) -> str:
    """Return the code itself only if it is empty, or is one of the known texts."""
    return code if not code or code in known else commented_out(code)


class Vocabulary:
    """This holds the words of our scripts. It parses them only when it meets a text that is not one of them."""

    def __init__(self, ours: Iterable[str]) -> None:
        self._ours = frozenset(ours)

    def has_expression(self, code: str, variables: Collection[str] = ()) -> bool:
        """Say whether this is one expression on one line, made of our words and these variables."""
        return "\n" not in code and self._has(code, "eval", variables)

    def checked(self, code: str) -> str:
        """Return these statements as they are if they are made of our words, and else commented out."""
        return code if code in self._ours or self._has(code, "exec", ()) else commented_out(code)

    def _has(self, code: str, mode: str, variables: Collection[str]) -> bool:
        try:
            unknown = _words(code, mode).difference(self._known, variables)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        # Only a text with no variables, such as an input, gives a value that another can use.
        return not unknown or (bool(variables) and code in self._ours and unknown <= _BEYOND_TENSORS)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(word for code in self._ours for word in _words(code, "exec")) - _BEYOND_TENSORS


@cache
def _words(code: str, mode: str) -> frozenset[str]:
    tree = ast.parse(code, mode=mode)
    return frozenset([*re.findall("#.*", code), *(word for top in ast.iter_child_nodes(tree) for word in _below(top))])


def _below(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import() | ast.ImportFrom():
            yield ast.unparse(node)
        case ast.Name():
            yield node.id
        case ast.Attribute() if _MODULE_PATH.fullmatch(path := ast.unparse(node)):
            yield path
        case ast.Attribute():
            yield from (f".{node.attr}", *_below(node.value))
        case ast.Constant():
            yield repr(node.value) if isinstance(node.value, str | bytes) else "<number>"
        case _:
            yield f"<{type(node).__name__}>"
            yield from (word for child in ast.iter_child_nodes(node) for word in _below(child))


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
