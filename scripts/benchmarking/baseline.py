"""Baseline B: a static reST page for each aten and prims operator, with its schemas and its source in ``decomp``."""

import textwrap
from pathlib import Path

from torch_atlas.core.facts import Facts
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.operators.records import OPERATORS


def write_baseline(facts: Facts, folder: Path) -> None:
    table = facts.get(TABLES, "decomp")
    code = {entry.overload: source.code for entry in table.entries if (source := table.source_of(entry))}
    operators: dict[str, list[tuple[str, str]]] = {}
    for overload in facts.get(OPERATORS).overloads:
        if overload.name.startswith(("aten.", "prims.")):
            operators.setdefault(overload.operator, []).append((overload.schema, code.get(overload.name, "")))
    (folder / "ops").mkdir(parents=True)
    (folder / "conf.py").write_text('project = "B"\nhtml_theme = "furo"\n')
    (folder / "index.rst").write_text("B\n=\n")
    for number, (name, overloads) in enumerate(operators.items()):
        listings = [("text", "\n".join(schema for schema, _ in overloads))]
        listings += (("python", source) for source in dict.fromkeys(source for _, source in overloads) if source)
        parts = [":orphan:", f"``{name}``\n{'=' * (len(name) + 4)}"]
        parts += (f".. code-block:: {language}\n\n{textwrap.indent(text, '   ')}" for language, text in listings)
        (folder / "ops" / f"{number}.rst").write_text("\n\n".join(parts) + "\n")
