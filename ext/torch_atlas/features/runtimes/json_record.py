"""What ``op --json`` says about each op set."""

from collections.abc import Iterator

from torch_atlas.calls.scripts import self_contained
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.operators.index import all_operators
from torch_atlas.features.operators.records import Overload
from torch_atlas.features.runtimes import scripts
from torch_atlas.features.runtimes.subjects import Case, Subject, of_overload
from torch_atlas.observe.observation import Observation

#: A random result was converted and not compared, and what a delegate leaves to others it did not run.
_PUBLIC_OUTCOME = {"runs": "converts", "falls-back": "not-run"}
_DETAIL = {"runs": "It ran. Its results are random, so they were not compared.", "falls-back": "Not delegated: "}


def overload_json(catalog: Catalog, overload: Overload) -> Iterator[tuple[str, object]]:
    subject = of_overload(catalog, overload.name, [each.name for each in all_operators(catalog)[overload.operator]])
    yield "op_sets", {name: _record(catalog, subject, name) for name in subject.declared}


def _record(catalog: Catalog, subject: Subject, runtime: str) -> dict[str, object]:
    def outcome(case: Case, result: Observation) -> dict[str, object]:
        found: dict[str, object] = {"outcome": _PUBLIC_OUTCOME.get(result.plain_outcome, result.plain_outcome)}
        if detail := _DETAIL.get(result.plain_outcome, "") + result.message:
            found["detail"] = detail
        # The site has them on the page, and thousands of these files.
        if not catalog.whole_site:
            found |= {
                "call": self_contained(case.call),
                "script": scripts.script(case.call, case.deployment, subject.runner(runtime)),
            }
        return found

    standing, results = subject.declared[runtime], subject.results(runtime)
    found: dict[str, object] = {
        "declared": standing.status,
        **(outcome(*results[0]) if results else {"outcome": "not-run"}),
    }
    optional = {
        "how": standing.note if standing.status == "native" else "",
        "lacking": standing.lacking,
        "other_calls": [
            {"differs": [each.label for each in case.call.differs], **outcome(case, result)}
            for case, result in (*results[1:], *subject.results_of(subject.retyped, runtime))
            if case.call.differs
        ],
    }
    return found | {key: value for key, value in optional.items() if value}
