"""Cuts the installed torch down to a snapshot that builds in seconds."""

from msgspec.structs import replace

from support.facts import Snapshot
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.dtypes.records import OPERATOR_DTYPES
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.op_sets.records import OpSet
from torch_atlas.features.operators.records import OPERATORS
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.patterns.parts import BACKENDS, REGISTRIES
from torch_atlas.features.training.index import BACKWARDS
from torch_atlas.observe.exports import Exports
from torch_atlas.observe.report import Report

KEPT_OPERATORS = (
    "aten.silu",
    "aten.silu_",
    "aten.sigmoid",
    "aten.unfold",
    "aten.as_strided",
    "aten.__and__",
    "aten.var",
)
PATTERNS = ("torch.nn.Linear", "torch.nn.Linear+torch.nn.ReLU", "torch.nn.ReLU", "(torch.nn.Conv2d,*)+torch.add")
KEPT_BACKENDS = ("x86", "onednn")


def small_snapshot(facts, operators=KEPT_OPERATORS, backends=KEPT_BACKENDS):
    overloads = tuple(
        each for each in facts.get(OPERATORS).overloads if each.operator in operators or each.from_project
    )
    names = [each.name for each in overloads]
    registries = [
        each for each in facts.get(REGISTRIES).registries if each.name in ("eager-fusions", "fusion-patterns")
    ]
    return Snapshot(
        build=facts.build,
        operators=replace(facts.get(OPERATORS), overloads=overloads),
        tables={name: _table(facts.get(TABLES, name), names) for name in facts.names(TABLES)},
        backends={name: _backend(facts.get(BACKENDS, name)) for name in backends},
        registries=replace(
            facts.get(REGISTRIES), registries=tuple(replace(each, rows=each.rows[:2]) for each in registries)
        ),
        op_sets={name: facts.get(OP_SETS, name) for name in facts.names(OP_SETS)},
        traces=facts.get(TRACES, only=names).restricted(names),
        backwards=facts.get(BACKWARDS, only=names).restricted(names),
        dtypes=facts.get(OPERATOR_DTYPES, only=names).restricted(names),
        probes={name: facts.get(PROBES, name, PATTERNS).restricted(PATTERNS) for name in backends},
    )


def with_exports(snapshot, facts, table, *op_sets):
    """Add the exports that settle its overloads for these op sets, each a list of entries, through this table."""
    names = [each.name for each in snapshot.operators.overloads]
    coverages = (Coverage(Catalog(facts), OpSet("mine", tuple(each)), table, names) for each in op_sets)
    results = {
        f"op set {place}": {key: seen for key, (_, seen) in each.exports.items()}
        for place, each in enumerate(coverages)
    }
    # An export holds only for a table that has the entries that it met.
    tables = snapshot.tables | {table: facts.get(TABLES, table)}
    return replace(snapshot, tables=tables, table_exports=Exports(reports=(Report(observations=results),)))


def _table(table, names):
    entries = [each for each in table.entries if each.overload in names]
    used = list(dict.fromkeys(each.source for each in entries if each.source is not None))
    entries = [each if each.source is None else replace(each, source=used.index(each.source)) for each in entries]
    return replace(table, entries=tuple(entries), sources=tuple(table.sources[index] for index in used))


def _backend(backend):
    def kept(items):
        return items and tuple(each for each in items if each.pattern.name in PATTERNS)

    return replace(
        backend,
        patterns=kept(backend.patterns),
        fusion_order=kept(backend.fusion_order),
        quantize_order=kept(backend.quantize_order),
    )
