"""``torch-atlas model``"""

import argparse

from torch_atlas.analysis.catalog import Catalog
from torch_atlas.analysis.coverage import Coverage
from torch_atlas.cli import terminal
from torch_atlas.model.exported import ExportedModel
from torch_atlas.model.request import Request
from torch_atlas.runner.child import run as run_in_child
from torch_atlas.views import exported_model
from torch_atlas.views.coverage import complaints_of

_WAYS_OUT = ("decomp", "inductor")


def run(options: argparse.Namespace) -> int:
    with terminal.reading(options) as reader:
        if options.op_set:
            reader.also_import(options.op_set)
        facts = reader.facts()
        op_set = reader.op_set(options.op_set, facts) if options.op_set else None
        model = run_in_child(Request("model", options.target, project=reader.project), ExportedModel)
        catalog = Catalog(facts)
        coverages = [Coverage(catalog, op_set, table, about=model.calls) for table in _WAYS_OUT] if op_set else []
    for complaint in complaints_of(coverages[0]) if coverages else ():
        terminal.note(complaint)
    if options.json:
        terminal.show_json(exported_model.record(model, coverages))
    else:
        terminal.show_blocks(exported_model.blocks(model, coverages))
    return 0
