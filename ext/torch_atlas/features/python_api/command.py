"""Implements ``torch-atlas api``."""

import argparse
from collections.abc import Sequence

from torch_atlas.calls.scripts import self_contained
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.feature import Command, Feature
from torch_atlas.core.names import unknown_name
from torch_atlas.core.spellings import RULES, rewritten
from torch_atlas.features.python_api import pages
from torch_atlas.features.python_api.index import API_CALL_JSON, CALLS, all_names, observed_of
from torch_atlas.features.python_api.phrases import export_script
from torch_atlas.features.python_api.records import DECOMPOSED, FUNCTIONAL, RECORDED, TriedCall
from torch_atlas.terminal import output
from torch_atlas.terminal.reader import reading

_NAMESPACES = ("", "torch.", "torch.nn.functional.", "torch.nn.", "torch.Tensor.")
_NO_TENSORS = ("torch", "aten", "prims", "np", "numpy", "math", "linalg", "fft", "special")


def api_record(catalog: Catalog, name: str) -> dict[str, object]:
    observed = observed_of(catalog, name)
    calls = [_call_record(each) | dict(catalog.additions(API_CALL_JSON, each.call)) for each in observed.calls]
    stand_in = {"observed_with": release} if (release := catalog.facts.stand_in(CALLS)) else {}
    return {"name": name, "calls": calls, "reason": observed.reason or None, **stand_in}


def _call_record(tried: TriedCall) -> dict[str, object]:
    """Return a call's JSON. A list that is not known is null, since an empty one would hide that."""
    return {
        "call": self_contained(tried.call),
        "differs": [each.label for each in tried.call.differs],
        "operators": tried.operators(RECORDED),
        "functional": tried.operators(FUNCTIONAL),
        "exports_to": tried.operators(DECOMPOSED),
        "error": tried.export.message or None,
        "backward": tried.backward.operators if tried.backward.outcome == "runs" else None,
        "script": export_script(tried.call),
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a function, Tensor method or module, such as F.unfold or nn.LayerNorm")


def run(options: argparse.Namespace, features: Sequence[Feature]) -> int:
    with reading(options, features) as reader:
        catalog = reader.catalog()
        name = name_for_query(catalog, options.name)
        if catalog.facts.stand_in(CALLS) and name not in catalog.facts.get(CALLS).targets:
            # The release that stands in lacks this name.
            reader.is_exact = True
            catalog = reader.catalog()
        record = api_record(catalog, name) if options.json else {}
        blocks = [] if options.json else list(pages.blocks(catalog, name))
    if options.json:
        output.show_json(record)
    else:
        output.show(name)
        output.show_blocks(blocks)
    return 0


def name_for_query(catalog: Catalog, query: str) -> str:
    """Return the public name that a query means. The query may leave out the namespace, and have arguments."""
    if not (names := all_names(catalog)):
        raise AtlasError("The snapshot holds no Python names. Make it again with `torch-atlas snapshot -o FILE`.")
    typed = rewritten(query[: RULES.longest_query].partition("(")[0].strip())
    candidates = [namespace + typed for namespace in _NAMESPACES]
    if typed.partition(".")[0] not in _NO_TENSORS:
        # As in x.view
        candidates.append(f"torch.Tensor.{typed.partition('.')[2]}")
    if found := next((each for each in candidates if each in names), None):
        return found
    full = typed if "." in typed else RULES.python_root + typed
    raise unknown_name("public function, Tensor method or module", full[:100], names, "For an operator, use `op`.")


COMMAND = Command(
    "api", "show what a Python function, method or module exports to", add_arguments, run, reads_reports=True
)
