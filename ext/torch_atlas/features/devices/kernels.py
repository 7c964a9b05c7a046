"""Leads the name of a kernel that lacks a dtype on a reported device to the operators that raised it there."""

import re
from collections.abc import Iterator

from torch_atlas.core.answers import Answer
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.core.names import operator_of
from torch_atlas.document.elements import Target
from torch_atlas.features.devices.index import devices_of, results_on
from torch_atlas.features.dtypes.advice import casting
from torch_atlas.features.dtypes.known_errors import likeliest_for
from torch_atlas.features.dtypes.records import kernel_in
from torch_atlas.features.dtypes.sections import SECTION_ID
from torch_atlas.features.operators.index import all_overloads

_KERNEL = re.compile(r"[\w.<>:]{1,100}", re.ASCII)
_MOST_ANSWERS = 3


def kernel_answers(catalog: Catalog, _: None) -> Iterator[tuple[str, str, tuple[Answer, ...]]]:
    raised = by_key(
        ((kernel.removesuffix("_index"), dtype), (target.name, device))
        for device in devices_of(catalog)
        for target, found in results_on(catalog, device).items()
        for dtype, result in found.run.by_dtype.items()
        if target.name in all_overloads(catalog) and _KERNEL.fullmatch(kernel := kernel_in(result.message))
    )
    for (kernel, dtype), pairs in raised.items():
        devices = dict(reversed(pairs))
        names = likeliest_for(catalog, kernel, list(devices))[:_MOST_ANSWERS]
        yield kernel, dtype, tuple(_answer(catalog, name, devices[name], dtype) for name in names)


def _answer(catalog: Catalog, overload: str, device: str, dtype: str) -> Answer:
    runs = results_on(catalog, device)[Target("op", overload)].working
    line = f"By the report on {device}, its kernel there has no code for {{2}}."
    line += f" There it runs in {', '.join(runs)}." if runs else ""
    return Answer("op", operator_of(overload), line, SECTION_ID, cures=casting(dtype, runs))
