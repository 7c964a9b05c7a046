"""The exports that a snapshot keeps, since whoever reads it can run none."""

import dataclasses
from collections.abc import Callable
from typing import cast

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import Environment
from torch_atlas.core.facts import Facts
from torch_atlas.core.part import Only, OtherParts
from torch_atlas.core.project import DEFAULT_TABLE, Project
from torch_atlas.features.coverage.analysis import Coverage, project_coverages
from torch_atlas.features.coverage.exports import default_exports, from_default_export
from torch_atlas.features.coverage.parts import TABLE_EXPORTS
from torch_atlas.features.export.parts import TABLES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.observe.exports import Exports
from torch_atlas.observe.report import Report, merged


def _for_each_op_set(parts: OtherParts, extracted: Callable[[Project, Only], Exports], only: Only) -> Exports:
    """With its own table and with the default one, less what the traces hold already."""
    catalog = Catalog(cast(Facts, parts))
    if not (coverages := project_coverages(catalog)):
        return Exports()
    plain = [Coverage(catalog, parts.get(OP_SETS, name), DEFAULT_TABLE) for name in coverages]
    held = from_default_export(catalog, default_exports(catalog).targets)
    by_op_set = {
        f"{each.name} with {each.table}": {
            key: seen.observation
            for key, seen in sorted(each.exports.items())
            if seen.observation != held[key].observation
        }
        for each in (*coverages.values(), *plain)
    }
    return Exports(
        reports=merged([Report(catalog.facts.provenance(TABLES, DEFAULT_TABLE) or Environment(""), by_op_set)])
    )


OP_SETS_EXPORTS = dataclasses.replace(TABLE_EXPORTS, extractor="", assemble=_for_each_op_set)
