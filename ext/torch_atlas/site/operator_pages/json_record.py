"""This describes an operator as JSON."""

from typing import Any

import msgspec

from torch_atlas.calls.call import labels_of
from torch_atlas.core.catalog import Catalog
from torch_atlas.document.urls import slug
from torch_atlas.features.export.parts import TRACES, entries_of
from torch_atlas.features.export.traces import Traces
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.operators.slots import OVERLOAD_JSON
from torch_atlas.features.operators.usage import used_by


def json_path(operator: str) -> str:
    return f"ops/{slug(operator)}.json"


def operator_record(catalog: Catalog, name: str, overloads: list[Overload], traces: Traces) -> dict[str, Any]:
    """Return what ``op --json`` prints. The site keeps the same, with no scripts, as each operator's file."""
    return {
        "name": name,
        "match": "exact",
        "torch": catalog.facts.build.version,
        **({"observed_with": stand_in} if (stand_in := catalog.facts.stand_in(TRACES)) else {}),
        "overloads": [
            {
                "name": each.name,
                "schema": each.schema,
                "core": each.core,
                "used_by": used_by(each.name),
                "tables": list(entries_of(catalog, each.name)),
                "dispatch_keys": each.dispatch_keys,
                "exports_to": traces.exports_to(each.name),
                "tags": each.tags,
                "siblings": each.siblings,
                "exports": [
                    {
                        "inputs": call.text,
                        "differs": labels_of(call.differs),
                        **({"error": result.error} if result.error else {"operators": result.operators}),
                    }
                    for call, result in traces.exports(each.name)
                ],
                "produces": {table: traces.operator_sets(table, each.name) for table in entries_of(catalog, each.name)},
                **dict(catalog.additions(OVERLOAD_JSON, each)),
            }
            for each in overloads
        ],
    }


def json_files(catalog: Catalog) -> dict[str, str]:
    traces = catalog.facts.get(TRACES)
    return {
        json_path(name): msgspec.json.encode(operator_record(catalog, name, overloads, traces)).decode()
        for name, overloads in all_operators(catalog).items()
    }
