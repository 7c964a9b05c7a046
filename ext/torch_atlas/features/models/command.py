"""``torch-atlas model``"""

import argparse
from collections.abc import Sequence

from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.part import Part
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.pages import complaints_of
from torch_atlas.features.models import report
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.features.op_sets.arguments import OP_SET_HELP, import_with_op_set, named_op_set
from torch_atlas.store.child import run_once
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import reading

_WAYS_OUT = ("decomp", "inductor")
_MODEL = Part("model", ExportedModel, "torch_atlas.features.models.extract:extract")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", help="a .pt2 file, or package.module:function that returns (module, inputs)")
    parser.add_argument("--op-set", help=OP_SET_HELP)


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        if options.op_set:
            import_with_op_set(reader, options.op_set)
        catalog = reader.catalog()
        op_set = named_op_set(reader, options.op_set, catalog.facts) if options.op_set else None
        model = run_once(_MODEL, _MODEL.request(options.target, reader.project))
        coverages = [Coverage(catalog, op_set, table, about=model.calls) for table in _WAYS_OUT] if op_set else []
    for complaint in complaints_of(coverages[0]) if coverages else ():
        output.note(complaint)
    if options.json:
        output.show_json(report.record(model, coverages))
    else:
        output.show_blocks(report.blocks(model, coverages))
    return 0


COMMAND = Command(
    "model", "export a model and list its operators; this runs or unpickles your code", add_arguments, run
)
