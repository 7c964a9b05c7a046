"""Reads the names that backends give to dtypes."""

import re
from functools import lru_cache

#: As in torch and in its C++ ScalarType, where an int has 32 bits and a char is signed.
_NICKNAMES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "boolean": "bool",
    "i1": "bool",
    "chalf": "complex32",
    "cfloat": "complex64",
    "cdouble": "complex128",
    "complexhalf": "complex32",
    "complexfloat": "complex64",
    "complexdouble": "complex128",
}
_KINDS = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "s": "int", "si": "int", "u": "uint", "ui": "uint"}
_QUALIFIER = re.compile(r"^(?:(?:torch|np|numpy|at|c10|scalartype|dtype|datatype)(?:\.|::))*(?:dt_|k(?=[a-z]{3}))?")
_TORCH_NAME = re.compile(
    r"bool|bfloat16|float(16|32|64)|float[48]_e\dm\d\w*|u?int(4|8|16|32|64)|complex(32|64|128)|qu?int(8|32)|quint\dx\d"
)


def dtype_named(text: str) -> str:
    """Torch's name for it; empty if it is no dtype."""
    name = _QUALIFIER.sub("", text.strip().lower()).removesuffix("_t")
    name = re.sub(r"^[a-z]+(?=\d)", lambda kind: _KINDS.get(kind[0], kind[0]), _NICKNAMES.get(name, name))
    return name if _TORCH_NAME.fullmatch(name) else ""


@lru_cache(maxsize=4096)
def dtypes_in(cell: str) -> tuple[str, ...]:
    """Empty unless the whole cell is understood, since a part of it would claim a limit that is not there."""
    parts = [
        part for part in re.split(r"[\s,;/|、\uff0c`'\"\[\]{}]+", cell) if part.lower() not in ("", "and", "or", "only")
    ]
    names = [dtype_named(part) for part in parts]
    # "int" and "float" may mean every size, except among C's other names.
    vague = {"int", "float"} & set(parts) and not {"half", "double", "short", "long"} & set(parts)
    return tuple(dict.fromkeys(names)) if all(names) and not vague else ()
