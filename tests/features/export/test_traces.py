import random
import re

import pytest
import torch
from msgspec.structs import replace

from support.facts import observed_now
from support.real_export import find, left_by_export, one_call, operators_in
from support.sampling import drawn
from torch_atlas.core.machine import cpu_name
from torch_atlas.document.urls import slug
from torch_atlas.features.export.parts import TABLES, TRACES
from torch_atlas.features.export.traces import Comparison, EntryTrace

# Looked into one by one. In the out= overloads of binary_cross_entropy and ihfft it is eager mode that is odd.
# In float16 the norms' entries give statistics of another dtype. Of Inductor's entries, choose_qparams leaves zero
# out of the range, and rrelu returns empty noise.
KNOWN_DIFFERENCES = {
    "aten._batch_norm_with_update_functional.default",
    "aten._native_batch_norm_legit_functional.default",
    "aten._weight_norm_interface.default",
    "aten.binary_cross_entropy.out",
    "aten.fft_ihfft2.out",
    "aten.fft_ihfftn.out",
    "aten.nll_loss.default",
    "aten.nll_loss.out",
    "aten.rrelu_with_noise_functional.default",
    "aten.var.correction",
    "aten.var.default",
    "quantized_decomposed.choose_qparams.tensor",
}


def is_dense(inputs):
    return not re.search(r"sparse\w* \w+\[|\bqu?int\w+\[", inputs)


@pytest.mark.parametrize(
    ("table", "share"), [("decomp", 0.95), ("export", 0.9), ("inductor", 0.8), ("jit", 1), ("jvp", 1)]
)
def test_enough_entries_are_traced_and_the_rest_say_why(full_facts, table, share):
    names = [each.overload for each in full_facts.get(TABLES, table).entries]
    entries = {name: full_facts.get(TRACES).entry(table, name) for name in names}
    counted = [each for name, each in entries.items() if table != "export" or name.startswith("aten.")]
    assert sum(bool(each.graphs) for each in counted) >= share * len(counted)
    assert all(each.graphs or each.failures or each.message for each in entries.values())


def test_enough_overloads_have_a_result_of_export(full_facts):
    traces = full_facts.get(TRACES)
    runnable = [name for name, each in traces.targets.items() if name.startswith("aten.") and each.runs_on_cpu]
    assert sum(bool(traces.exports_to(name)) for name in runnable) >= 0.8 * len(runnable) > 2000


@pytest.mark.slow
def test_export_in_batches_equals_export_of_one_call(full_facts):
    traces = full_facts.get(TRACES)
    names = [name for name in traces.targets if name.startswith("aten.") and traces.exports_to(name)]
    for name in drawn(names, 20, 60):
        for call, result in traces.exports(name):
            if not result.error and not call.dynamic and is_dense(call.text):
                assert left_by_export(name, call.text) == result.operators, (name, call.text)


@pytest.mark.slow
def test_a_fresh_observation_gives_what_the_site_shows_whatever_else_it_traces(full_facts):
    every = sorted(full_facts.get(TRACES).targets)
    # The samples of these two come from Python's and NumPy's random numbers.
    names = sorted({*drawn(every, 40, 120), "aten.hinge_embedding_loss.default", "aten._linalg_eigh.default"})
    fresh, shown = observed_now(TRACES, only=names), full_facts.get(TRACES).restricted(names)
    is_same_cpu = full_facts.provenance(TRACES).cpu == cpu_name()
    assert fresh.targets == shown.targets
    assert published(fresh, is_same_cpu) == published(shown, is_same_cpu)


def published(traces, with_comparisons):
    """Whether a result is within the tolerance of eager mode's may depend on the CPU. No page shows a failed recipe."""
    return {
        (probe, key): replace(each, comparison=Comparison())
        if isinstance(each, EntryTrace) and not with_comparisons
        else each
        for probe, seen in traces.observations.items()
        for key, each in seen.items()
        if each.outcome != "falls-back"
    }


@pytest.mark.pinned
def test_only_differences_that_were_looked_into_are_published(full_facts):
    traces, tables = full_facts.get(TRACES), full_facts.names(TABLES)
    differing = {name for name in traces.targets for each in tables if traces.entry(each, name).comparison.differed}
    assert differing == KNOWN_DIFFERENCES
    scores, target = torch.randn(2, 3), torch.tensor([0, 2])
    entry = torch._decomp.decomposition_table[torch.ops.aten.nll_loss.default]
    assert entry(scores, target, None, 2) * 2 == pytest.approx(torch.ops.aten.nll_loss(scores, target, reduction=2))


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("name", "table", "reason"),
    [
        ("uniform.default", "decomp", "random"),
        ("empty_like.default", "decomp", "uninitialised"),
        ("linear.default", "export", "same kernel"),
    ],
)
def test_some_results_are_not_compared(full_facts, name, table, reason):
    comparison = full_facts.get(TRACES).entry(table, f"aten.{name}").comparison
    assert comparison.matched == 0
    assert reason in " ".join(comparison.not_compared)


@pytest.mark.parametrize("title", ["Reach Core ATen", "Keep it whole"])
def test_recipes_run_as_they_are_printed(full_site, full_facts, title):
    traces = full_facts.get(TRACES)
    opts_in = title == "Reach Core ATen"
    names = list(filter(traces.opt_in if opts_in else traces.is_kept_without_entry, traces.targets))
    for name in random.Random(2).sample([name for name in names if name.startswith("aten.")], 10):
        section = full_site.page(f"reference/ops/{slug(name.rpartition('.')[0])}").get_element_by_id(name)
        [recipe] = section.xpath(f".//details[summary/strong='{title}']//pre")
        scope = dict(zip(("model", "inputs"), one_call(name, traces.calls_of(name)[0].text), strict=True))
        exec(recipe.text_content(), scope)
        left = operators_in(scope["program"])
        assert left == (traces.opt_in(name).operators if opts_in else (name,))
        assert not opts_in or all(torch.Tag.core in find(each).tags for each in left)
