"""These functions work on the canonical names of operators, and make the error for a name that nothing has."""

from collections.abc import Iterable
from typing import Literal

from torch_atlas.core.errors import UnknownNameError

Variant = Literal["functional", "inplace", "out", "mutable"]
COMPOSITE_KEY = "CompositeImplicitAutograd"


def operator_of(name: str) -> str:
    """Return an overload's operator: ``aten.add`` for ``aten.add.Tensor``, and for ``aten.add`` itself."""
    return ".".join(name.split(".")[:2])


def is_private(name: str) -> bool:
    return "._" in f".{operator_of(name)}"


def public_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (is_private(name), name))


def namespace_of(name: str) -> str:
    return name.partition(".")[0]


def overload_from_schema(schema: str) -> str:
    """Return ``aten.silu.default`` for ``aten::silu`` or ``aten::silu(Tensor self) -> Tensor``."""
    name = schema.partition("(")[0].strip().replace("::", ".")
    return name if name.count(".") > 1 else f"{name}.default"


def unknown_name(what: str, name: str, known: Iterable[str], cure: str = "") -> UnknownNameError:
    """Make an error that lists the choices when they are few, and the nearest ones when they are many."""
    choices = list(known)
    if len(choices) <= 20:
        hint = f"Choose from: {', '.join(choices)}." if choices else ""
    else:
        import difflib

        nearest = difflib.get_close_matches(name, choices)
        hint = f"Did you mean {' or '.join(nearest)}?" if nearest else ""
    return UnknownNameError(" ".join(filter(None, [f"There is no {what} called {name!r}.", hint, cure])))
