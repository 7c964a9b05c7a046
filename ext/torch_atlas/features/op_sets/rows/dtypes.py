"""Reads the names that backends give to dtypes."""

import re
from functools import lru_cache

#: As in torch and in its C++ ScalarType, where an int has 32 bits and a char is signed.
_FLOATS = {"half": 16, "float": 32, "double": 64}
_NICKNAMES = {"byte": "uint8", "char": "int8", "short": "int16", "int": "int32", "long": "int64", "boolean": "bool"}
_NICKNAMES |= {name: f"float{bits}" for name, bits in _FLOATS.items()} | {"i1": "bool"}
_NICKNAMES |= {kind + name: f"complex{2 * bits}" for name, bits in _FLOATS.items() for kind in ("c", "complex")}
_KINDS = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "s": "int", "si": "int", "u": "uint", "ui": "uint"}
_QUALIFIER = re.compile(r"^(?:(?:torch|np|numpy|at|c10|scalartype|dtype|datatype)(?:\.|::))*(?:dt_|k(?=[a-z]{3}))?")
_TORCH_NAME = re.compile(
    r"bool|bfloat16|float(8|16|32|64)|float[48]_e\dm\d\w*|u?int(4|8|16|32|64)|complex(32|64|128)|qu?int(8|32)|quint\dx\d"
)
_ALL = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
_ALL_BUT = re.compile(
    r"(?:all (?:d?types )?)?(?:but|except|excluding|no|(?:not |un)supported for|not)(?: for)? (.+)", re.I
)
_SEPARATOR = re.compile(r"[\s,;/|、\uff0c`'\"\[\]{}]+")


def dtype_named(text: str) -> str:
    """Torch's name for it; empty if it is no dtype."""
    name = _QUALIFIER.sub("", text.strip().lower()).removesuffix("_t")
    name = re.sub(r"^[a-z]+(?=\d)", lambda kind: _KINDS.get(kind[0], kind[0]), _NICKNAMES.get(name, name))
    return name if _TORCH_NAME.fullmatch(name) else ""


def all_but(dtypes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in _ALL.split() if dtypes and name not in dtypes)


def dtypes_mentioned(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(dtype_named, _SEPARATOR.split(cell))))


@lru_cache(maxsize=4096)
def dtypes_in(cell: str) -> tuple[str, ...]:
    """Return the dtypes that a cell allows, or nothing unless all of it is understood."""
    if others := _ALL_BUT.fullmatch(cell):
        return all_but(dtypes_in(others[1]))
    parts = [part for part in _SEPARATOR.split(cell) if part.lower() not in ("", "and", "or", "only")]
    names = [dtype_named(part) for part in parts]
    # "int" and "float" may mean every size, except among C's other names.
    vague = {"int", "float"} & set(parts) and not {"half", "double", "short", "long"} & set(parts)
    return tuple(dict.fromkeys(names)) if all(names) and not vague else ()
