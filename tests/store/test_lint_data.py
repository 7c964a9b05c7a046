"""Each rule of the linter finds a fault that is put into the recorded data."""

import pytest
from msgspec.structs import replace

import lint_data
from torch_atlas.core.catalog import Catalog
from torch_atlas.features.dtypes.records import IN_EACH_DTYPE, OPERATOR_DTYPES
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.export.traces import ENTRY, Comparison
from torch_atlas.features.python_api.index import CALLS
from torch_atlas.features.training.index import BACKWARDS
from torch_atlas.observe.backward import BACKWARD
from torch_atlas.observe.exports import EXPORT
from torch_atlas.observe.report import Report

pytestmark = [pytest.mark.pinned, pytest.mark.slow]

SILU, SIGMOID = "aten.silu.default", "aten.sigmoid.default"


def observed(probe, target, elsewhere=False, **fields):
    def changed(survey):
        key = survey.calls_of(target)[0].id
        environment = replace(survey.environment, cpu="Another") if elsewhere else survey.environment
        report = Report(environment, {probe: {key: replace(survey.observations[probe][key], **fields)}})
        return survey.merged(replace(survey, targets={}, reports=(report,)))

    return changed


def chosen(target, **fields):
    return lambda survey: replace(survey, targets=survey.targets | {target: replace(survey.targets[target], **fields)})


def some_without_a_call(survey):
    [first, *_] = survey.of(SIGMOID).results
    return observed(IN_EACH_DTYPE, SIGMOID, results=(replace(first, outcome="some", other_call=()),))(survey)


@pytest.mark.parametrize(
    ("rule", "part", "damage", "words"),
    [
        (0, TRACES, observed(EXPORT, "aten.tan.default", operators=("aten.exp.default",)), "of torch.tan, and"),
        (0, BACKWARDS, observed(BACKWARD, SIGMOID, outcome="no-derivative"), "backward of torch.sigmoid"),
        (1, TRACES, chosen(SIGMOID, runs_on_cpu=False), "has a kernel for the CPU"),
        (1, TRACES, observed(EXPORT, SILU, operators=(SILU,)), "is in the default table and export keeps it"),
        (2, TRACES, observed(ENTRY + "export", SILU, graphs=()), "runs, with 0 graphs"),
        (2, TRACES, observed(ENTRY + "export", SILU, comparison=Comparison(differed=1)), "counts differences"),
        (2, CALLS, observed(EXPORT, "torch.relu", stages=()), "runs, after 0 stages"),
        (2, OPERATOR_DTYPES, some_without_a_call, "does not say on which"),
        (3, TRACES, observed(EXPORT, SILU, elsewhere=True, outcome="raises"), "in one report, and raises in another"),
        (4, CALLS, chosen("torch.relu", calls=()), "which is no call"),
        (4, TRACES, observed(EXPORT, SILU, outcome="raises"), "without a message"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_fault_is_found(facts, monkeypatch, rule, part, damage, words):
    damaged, get = damage(facts.get(part)), facts.get
    monkeypatch.setattr(facts, "get", lambda one, *more, **only: damaged if one is part else get(one, *more, **only))
    assert words in "\n".join(lint_data.RULES[rule](Catalog(facts, whole_site=True)))
