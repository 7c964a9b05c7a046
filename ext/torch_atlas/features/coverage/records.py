"""Exports of single calls with any table. Each says which entries it depends on, so it may serve other tables too."""

from collections.abc import Mapping

from torch_atlas.core.project import BUILTIN_TABLES
from torch_atlas.core.record import Record
from torch_atlas.features.decompositions.traces import OperatorSet

#: In ``met``, for a result that may depend on any entry.
WHOLE_TABLE = "*"
#: In the version of a user's own operator.
OWN_OPERATOR = "+"


class ExampleCall(Record, frozen=True):
    overload: str
    inputs: str
    dynamic: bool = False


class TableExport(Record, frozen=True):
    call: ExampleCall
    operators: OperatorSet = ()
    error: str = ""
    #: The entries that export applied, in order.
    applied: tuple[str, ...] = ()
    #: Each operator for which export asked the table, with the version of the entry. Empty where there was none.
    met: dict[str, str] = {}

    def holds_for(self, versions: Mapping[str, str]) -> bool:
        """Export learns nothing of a table but the entries that it asks for."""
        return all(versions.get(name, "") == version for name, version in self.met.items())


class TableExports(Record, frozen=True):
    results: tuple[TableExport, ...] = ()


class ExportOrder(Record, frozen=True):
    """What the worker is to export."""

    #: The user's table. If it is empty, the entries are taken from those of PyTorch's tables that ``versions`` names.
    table: str
    versions: dict[str, str]
    calls: tuple[ExampleCall, ...]


def users_own(versions: Mapping[str, str]) -> set[str]:
    """Return the overloads for which export would run the user's code: an entry, or the operator's own kernels."""
    return {name for name, version in versions.items() if name != WHOLE_TABLE and version not in BUILTIN_TABLES}


def met_by(applied: tuple[str, ...] | None, others: tuple[str, ...], versions: Mapping[str, str]) -> dict[str, str]:
    names = (WHOLE_TABLE,) if applied is None else sorted({*applied, *others})
    return {name: versions.get(name, "") for name in names}
