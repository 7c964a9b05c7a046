"""Cuts the installed torch down to a snapshot that builds in seconds."""

from msgspec.structs import replace

from torch_atlas.store.snapshot import Snapshot

OPERATORS = ("aten.silu", "aten.silu_", "aten.sigmoid", "aten.unfold", "aten.as_strided", "aten.__and__", "aten.var")
PATTERNS = ("torch.nn.Linear", "torch.nn.Linear+torch.nn.ReLU", "torch.nn.ReLU", "(torch.nn.Conv2d,*)+torch.add")
BACKENDS = ("x86", "onednn")


def small_snapshot(facts, operators=OPERATORS, backends=BACKENDS):
    overloads = tuple(each for each in facts.operators.overloads if each.operator in operators or each.from_project)
    names = [each.name for each in overloads]
    registries = [each for each in facts.registries.registries if each.name in ("eager-fusions", "fusion-patterns")]
    return Snapshot(
        facts.build,
        replace(facts.operators, overloads=overloads),
        {name: _table(facts.table(name), names) for name in facts.table_names},
        {name: _backend(facts.backend(name)) for name in backends},
        replace(facts.registries, registries=tuple(replace(each, rows=each.rows[:2]) for each in registries)),
        {name: facts.op_set(name) for name in facts.op_set_names},
        facts.traces(names).restricted(names),
        {name: facts.probes(name, PATTERNS).restricted(PATTERNS) for name in backends},
    )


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
