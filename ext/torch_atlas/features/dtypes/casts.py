"""The dtype to cast to, where a call raises."""

from torch_atlas.features.dtypes.records import Support

_FLOATS = ("float32", "float64")


def working(support: Support) -> list[str]:
    """The dtypes in which the ordinary call runs."""
    results = (each for each in support.results if each.plain_outcome in ("runs", "some") and not each.ordinary_raises)
    found = {dtype for each in results for dtype in each.dtypes}
    return [dtype for dtype in support.outcomes if dtype in found]


def cast_for(dtype: str, runs: list[str]) -> str:
    """One of ``runs`` that keeps the kind of data, or else holds its values. Empty if each would lose a part."""
    if dtype.startswith("complex"):
        choices = ("complex64", "complex128")
    elif "float" in dtype:
        choices = _FLOATS
    else:
        return next((each for each in ("int64", *_FLOATS) if each in runs), "")
    return next((each for each in choices if each in runs), "")


def cast_code(dtype: str) -> str:
    return f".to(torch.{dtype})"
