"""Adds what reports say of devices to the card, the page and the JSON of an operator or a Python name."""

from collections.abc import Iterator, Sequence

from torch_atlas.calls.call import Call
from torch_atlas.calls.scripts import self_contained
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.grouping import by_key
from torch_atlas.document.elements import (
    Block,
    Code,
    Folded,
    PageRef,
    Piece,
    Row,
    Strong,
    Table,
    Target,
    column,
    fields,
    joined,
    lines,
    paragraph,
    row,
    text,
)
from torch_atlas.document.phrases import Fact
from torch_atlas.features.devices.index import OnDevice, device_path, devices_of, key_of, mark_of, reported_of
from torch_atlas.features.dtypes.device_records import AS_ON_CPU, IN_BACKWARD, DeviceRun
from torch_atlas.features.dtypes.records import DTYPES, OWN, PYTHON_DTYPES, DtypeResult, Dtypes
from torch_atlas.features.dtypes.sections import MOST_ASKED
from torch_atlas.features.dtypes.strip import MARKS, DeviceLayer
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.reports.index import in_short
from torch_atlas.observe.observation import Observation
from torch_atlas.store.recorded import shipped_record

_COLUMNS = column("dtypes"), column("forward"), column("backward")
#: The keys of the marks that a card has, from good to bad.
_IN_A_CARD = "mcwxkt"


def layers(catalog: Catalog, target: Target) -> Iterator[DeviceLayer]:
    reported = reported_of(catalog, target)
    for name in devices_of(catalog):
        forward = list(map((reported[name].run.by_dtype if name in reported else {}).get, DTYPES))
        yield _layer(f"{name}, reported", forward)
        yield _layer(f"{name} backward, reported", [each and each.backward for each in forward])


def _layer(title: str, results: Sequence[Observation | None]) -> DeviceLayer:
    if not any(results):
        return DeviceLayer(title, "", ())
    return DeviceLayer(title, "".join(map(key_of, results)), tuple(each.message if each else "" for each in results))


def overload_card(catalog: Catalog, overload: Overload) -> Iterator[Fact]:
    return _facts(catalog, Target("op", overload.name))


def python_card(catalog: Catalog, name: str) -> Iterator[Fact]:
    return _facts(catalog, Target("api", name))


def _facts(catalog: Catalog, target: Target) -> Iterator[Fact]:
    for name, found in reported_of(catalog, target).items():
        groups = by_key((key_of(found.run.by_dtype.get(dtype)), dtype) for dtype in MOST_ASKED)
        said = (text(MARKS[key], f" {', '.join(groups[key])}") for key in _IN_A_CARD if key in groups)
        yield Fact("dtype", f"Dtypes on {name}", joined(said, "; "))


def overload_details(catalog: Catalog, overload: Overload) -> Iterator[Block]:
    return _details(catalog, Target("op", overload.name))


def python_details(catalog: Catalog, name: str) -> Iterator[Block]:
    return _details(catalog, Target("api", name))


def details_id(target: Target, device: str) -> str:
    return f"{target.anchor}--on-{device}"


def _details(catalog: Catalog, target: Target) -> Iterator[Block]:
    for name, (call, run) in reported_of(catalog, target).items():
        report = PageRef(device_path(name), "A report")
        opening = paragraph(
            report, f" from {in_short(devices_of(catalog)[name])}, of ", Code(self_contained(call)), "."
        )
        rest: tuple[Block, ...] = (paragraph(mark_of(None), " ", run.message),)
        if run.results:
            rest = Table(_COLUMNS, tuple(map(_row, run.results)), "results"), fields(*mode_fields(run))
        summary = text(Strong(f"On {name}"), ": messages, backward and modes")
        yield Folded(summary, (opening, *rest), ids=(details_id(target, name),))


def spelled(message: str, dtype: str) -> str:
    """Return a message that several dtypes share as it reads for this one."""
    recorded: Dtypes = shipped_record(PYTHON_DTYPES)
    return recorded.spelled(message, dtype)


def result_text(result: Observation, dtype: str) -> Piece:
    message = spelled(result.message, dtype)
    said = Code(message) if result.outcome == "raises" or key_of(result) == "t" else message
    return text(
        mark_of(result), " (it fails on the CPU too)" * (result.stage == AS_ON_CPU), message and text(" ", said)
    )


def _row(result: DtypeResult) -> Row:
    outputs = ", ".join("the same dtype" if each == OWN else each for each in result.outputs)
    forward = (
        result_text(result, result.dtypes[0]),
        outputs and f"It gives {outputs}{result.note and ', '}{result.note}.",
    )
    backward = result_text(result.backward, result.dtypes[0]) if result.backward else None
    return row(", ".join(result.dtypes), lines(forward), backward)


def _in_mode(result: Observation | None, passing: str, failing: str) -> Piece:
    if result is None or result.plain_outcome == "not-run":
        return None
    where = " in the backward" * (result.stage == IN_BACKWARD)
    return text(f"{failing}{where}: ", Code(result.message)) if result.fails else passing


def mode_fields(run: DeviceRun) -> list[tuple[str, Piece]]:
    outputs = ", ".join(run.autocast.outputs) if run.autocast else ""
    return [
        ("Autocast", _in_mode(run.autocast, f"float32 inputs give {outputs or 'no tensor'}", "it raises")),
        ("Deterministic mode", _in_mode(run.deterministic, "it runs", "it raises")),
        ("Waits for the device", _in_mode(run.without_waiting, "not as far as PyTorch notices", "yes")),
        ("A CUDA graph can hold it", _in_mode(run.in_graph, "yes", "no")),
    ]


def overload_json(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    yield "devices", _outcomes(reported_of(catalog, Target("op", overload.name)))


def call_json(catalog: Catalog, call: Call) -> Iterator[tuple[str, object]]:
    reported = reported_of(catalog, Target("api", call.target))
    yield "devices", _outcomes({name: each for name, each in reported.items() if each.call.id == call.id})


def _outcomes(reported: dict[str, OnDevice]) -> dict[str, object]:
    return {name: each.outcomes for name, each in reported.items()}
