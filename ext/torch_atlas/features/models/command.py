"""``torch-atlas model``"""

import argparse

from torch_atlas.core.catalog import Catalog
from torch_atlas.core.request import Request
from torch_atlas.features.coverage.analysis import Coverage
from torch_atlas.features.coverage.pages import complaints_of
from torch_atlas.features.models import report as exported_model
from torch_atlas.features.models.records import ExportedModel
from torch_atlas.store.child import run as run_in_child
from torch_atlas.terminal import output

_WAYS_OUT = ("decomp", "inductor")


def run(options: argparse.Namespace) -> int:
    with output.reading(options) as reader:
        if options.op_set:
            reader.also_import(options.op_set)
        facts = reader.facts()
        op_set = reader.op_set(options.op_set, facts) if options.op_set else None
        model = run_in_child(Request("model", options.target, project=reader.project), ExportedModel)
        catalog = Catalog(facts)
        coverages = [Coverage(catalog, op_set, table, about=model.calls) for table in _WAYS_OUT] if op_set else []
    for complaint in complaints_of(coverages[0]) if coverages else ():
        output.note(complaint)
    if options.json:
        output.show_json(exported_model.record(model, coverages))
    else:
        output.show_blocks(exported_model.blocks(model, coverages))
    return 0
