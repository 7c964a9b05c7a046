"""Makes the page of each reported device: where it was collected, and every call that fares worse than on the CPU."""

from collections import Counter
from collections.abc import Iterator

from torch_atlas.core.catalog import Catalog
from torch_atlas.document.elements import (
    Block,
    Column,
    Page,
    PageRef,
    Row,
    Section,
    Table,
    Target,
    column,
    fields,
    paragraph,
    row,
)
from torch_atlas.document.phrases import tally
from torch_atlas.document.urls import slug
from torch_atlas.features.devices.calls import typical_calls
from torch_atlas.features.devices.index import OnDevice, device_path, devices_of, is_fault, key_of, results_on
from torch_atlas.features.devices.sections import details_id, mode_fields, result_text
from torch_atlas.features.dtypes.records import DTYPES
from torch_atlas.features.dtypes.strip import MARKS
from torch_atlas.features.operators.index import all_overloads, most_wanted_first
from torch_atlas.features.operators.phrases import operator_path
from torch_atlas.features.python_api.index import all_names, observed_of
from torch_atlas.features.python_api.listing import most_wanted_names
from torch_atlas.features.python_api.phrases import api_path
from torch_atlas.features.reports.index import environment_fields, in_short


def pages(catalog: Catalog) -> Iterator[Page]:
    for name, report in devices_of(catalog).items():
        description = f"What {in_short(report)} did with each call, by its report."
        yield Page(device_path(name), f"On {name}", tuple(_blocks(catalog, name)), description, parent="dtypes")


def _in_reading_order(catalog: Catalog, results: dict[Target, OnDevice]) -> list[tuple[Target, OnDevice]]:
    """List the targets that have a page: the overloads and then the Python names, each the most used first."""
    overloads = (each.name for each in results if each.name in all_overloads(catalog))
    names = [each.name for each in results if each.name in all_names(catalog) and observed_of(catalog, each.name).calls]
    targets = [Target("op", each) for each in most_wanted_first(catalog, overloads)]
    targets += (Target("api", each) for each in most_wanted_names(names))
    return [(each, results[each]) for each in targets]


def _blocks(catalog: Catalog, name: str) -> Iterator[Block]:
    report, results = devices_of(catalog)[name], _in_reading_order(catalog, results_on(catalog, name))
    yield fields(*environment_fields(report, {each.call.id for each in typical_calls(report.calls_of).values()}))
    yield paragraph("Its marks are also in ", PageRef("dtypes", "Operators by dtype"), ", and on each call's page.")
    faults = tuple(each for target, found in results for each in _fault_rows(name, target, found))
    columns = column("name"), column("dtypes"), column("pass", "Pass"), column("observed")
    yield Section("What fails, and not on the CPU", (_table(columns, faults, f"device-{slug(name)}"),))
    refusals = tuple(each for target, found in results for each in _mode_rows(name, target, found))
    of_modes = column("name"), column("mode"), column("observed")
    yield Section("What a mode refuses", (_table(of_modes, refusals, f"device-{slug(name)}-modes"),))
    by_dtype = [found.run.by_dtype for _, found in results]
    tallies = tuple(row(dtype, tally(MARKS, Counter(key_of(each.get(dtype)) for each in by_dtype))) for dtype in DTYPES)
    yield Section("By dtype", (Table((column("dtype"), column("calls")), tallies, "dtypes"),))


def _table(columns: tuple[Column, ...], rows: tuple[Row, ...], name: str) -> Block:
    return Table(columns, rows, "results", name) if rows else paragraph("Nothing.")


def _link(device: str, target: Target) -> PageRef:
    path = operator_path(target.name) if target.kind == "op" else api_path(target.name)
    return PageRef(path, target.name, details_id(target, device), code=True)


def _fault_rows(device: str, target: Target, found: OnDevice) -> Iterator[Row]:
    for result in found.run.results:
        for way, each in (("forward", result), ("backward", result.backward)):
            if each and is_fault(each):
                facets = {"Outcome": (each.outcome,), "Pass": (way,), "Dtype": result.dtypes}
                cells = ", ".join(result.dtypes), way, result_text(each, result.dtypes[0])
                yield row(_link(device, target), *cells, key=target.name, facets=facets)


def _mode_rows(device: str, target: Target, found: OnDevice) -> Iterator[Row]:
    for (label, said), result in zip(mode_fields(found.run), found.run.modes, strict=True):
        if result and result.fails:
            yield row(_link(device, target), label, said, key=target.name, facets={"Mode": (label,)})
