"""The exports that a snapshot keeps, since whoever reads it can run none."""

import dataclasses
from collections.abc import Callable
from typing import cast

import msgspec

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.facts import Facts
from torch_atlas.core.part import Only, OtherParts
from torch_atlas.core.project import Project
from torch_atlas.features.coverage.analysis import Coverage, project_coverages
from torch_atlas.features.coverage.exports import default_exports, from_default_export
from torch_atlas.features.coverage.parts import TABLE_EXPORTS
from torch_atlas.features.coverage.records import TableExports
from torch_atlas.features.decompositions.parts import DEFAULT_TABLE
from torch_atlas.features.op_sets.parts import OP_SETS


def _for_each_op_set(parts: OtherParts, extracted: Callable[[Project, Only], TableExports], only: Only) -> TableExports:
    """With its own table and with the default one, less what the traces hold already."""
    catalog = Catalog(cast(Facts, parts))
    if not (coverages := project_coverages(catalog)):
        return TableExports()
    plain = [Coverage(catalog, parts.get(OP_SETS, name), DEFAULT_TABLE) for name in coverages]
    results = {
        msgspec.json.encode(each): each for one in (*coverages.values(), *plain) for each in one.exports.values()
    }
    for each in from_default_export(catalog, default_exports(catalog).overloads):
        results.pop(msgspec.json.encode(each), None)
    return TableExports(tuple(results[key] for key in sorted(results)))


OP_SETS_EXPORTS = dataclasses.replace(TABLE_EXPORTS, extractor="", assemble=_for_each_op_set)
