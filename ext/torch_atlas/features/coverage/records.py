"""The parts that hold exports with other tables than the default one, and what the worker is asked for them."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from torch_atlas.calls.call import Call
from torch_atlas.core.part import Part
from torch_atlas.core.project import BUILTIN_TABLES
from torch_atlas.core.record import Record
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.observe.exports import WHOLE_TABLE, Export, Exports

#: It ends the version of a user's own operator.
OWN_OPERATOR = "+"


class ExportRequest(Record, frozen=True):
    #: The user's table. If it is empty, the entries are taken from those of PyTorch's tables that ``versions`` names.
    table: str
    #: Whose entry each overload has. An overload that has none is kept whole.
    versions: dict[str, str]
    calls: tuple[Call, ...]


def users_own(versions: Mapping[str, str]) -> set[str]:
    """Return the overloads for which export would run the user's code: an entry, or the operator's own kernels."""
    return {name for name, version in versions.items() if name != WHOLE_TABLE and version not in BUILTIN_TABLES}


def with_met(export: Export, versions: Mapping[str, str], also: Iterable[str] = ()) -> Export:
    """Note in an export the version of each entry that it asked the table for."""
    names = sorted({*export.met, *export.applied, *export.operators, *export.seen, *also})
    return replace(export, seen=(), met={name: versions.get(name, "") for name in names})


TABLE_EXPORTS = Part("table_exports", Exports, "torch_atlas.features.coverage.extract:extract", loader=OPERATORS.loader)
#: Every example with an empty table, which answers most calls for a small table. It only saves time, so it is never
#: observed for a build, and no snapshot holds it.
BARE_EXPORTS = Part("bare_exports", Exports, "", recorded=True)
