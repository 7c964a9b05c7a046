"""What coverage adds to the site, and the exports that a snapshot keeps since whoever reads it can run none."""

import dataclasses
from collections.abc import Callable
from typing import cast

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.directive import Directive
from torch_atlas.core.environment import Environment
from torch_atlas.core.facts import Facts
from torch_atlas.core.feature import Feature
from torch_atlas.core.part import Only, OtherParts
from torch_atlas.core.project import DEFAULT_TABLE, Project
from torch_atlas.features.coverage import command, first_steps, pages
from torch_atlas.features.coverage.analysis import Coverage, project_coverages
from torch_atlas.features.coverage.exports import default_exports, from_default_export
from torch_atlas.features.coverage.records import TABLE_EXPORTS
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.op_sets.parts import OP_SETS
from torch_atlas.features.operators.slots import OVERLOAD_FIELDS
from torch_atlas.features.runtimes.standings import OWN_OP_SETS
from torch_atlas.observe.exports import Exports
from torch_atlas.observe.report import Report, merged


def _for_each_op_set(parts: OtherParts, extracted: Callable[[Project, Only], Exports], only: Only) -> Exports:
    """Export for each op set with its own table and the default one, and leave out what the traces hold already."""
    catalog = Catalog(cast(Facts, parts))
    if not (coverages := project_coverages(catalog)):
        return Exports()
    plain = [Coverage(catalog, parts.get(OP_SETS, name), DEFAULT_TABLE) for name in coverages]
    held = from_default_export(catalog, default_exports(catalog).targets)
    by_op_set = {
        f"{each.name} with {each.table}": {
            key: found for key, (_, found) in sorted(each.exports.items()) if found != held[key].observation
        }
        for each in (*coverages.values(), *plain)
    }
    environment = catalog.facts.provenance(TABLES, DEFAULT_TABLE) or Environment("")
    return Exports(reports=merged([Report(environment, by_op_set)]))


OP_SETS_EXPORTS = dataclasses.replace(TABLE_EXPORTS, extractor="", assemble=_for_each_op_set)

FEATURE = Feature(
    parts=(OP_SETS_EXPORTS,),
    pages=(first_steps.pages, pages.pages),
    additions=(
        OVERLOAD_FIELDS.filled_by(pages.overload_fields),
        OWN_OP_SETS.filled_by(
            lambda catalog, _: [(name, each.standing_of) for name, each in project_coverages(catalog).items()]
        ),
    ),
    directives=(
        Directive(
            "coverage",
            pages.embedded,
            arguments=1,
            options=("table", "show"),
            recordings=lambda facts, call: facts.exact.recordings(TRACES),
        ),
    ),
    commands=(command.COMMAND,),
)
