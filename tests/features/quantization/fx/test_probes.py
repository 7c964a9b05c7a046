import random

import pytest

from support.facts import observed_now
from support.probe_scripts import assert_reproduced, outputs_of
from support.sampling import drawn
from torch_atlas.core.machine import WITHOUT_VNNI, cpu_features, cpu_name
from torch_atlas.document.urls import slug
from torch_atlas.features.quantization.fx.outcomes import outcome_mark
from torch_atlas.features.quantization.fx.parts import PROBES
from torch_atlas.features.quantization.fx.probes import BARE
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.features.quantization.patterns.surveys import NOT_STORED

HAS_VNNI = cpu_features().get("vnni", True)
ENGINES = ("x86", "fbgemm", "qnnpack", "onednn")


def cells_of(facts, backend):
    probes = facts.get(PROBES, backend)
    return [(each.name, cell) for each in facts.get(BACKENDS, backend).patterns for _, cell in probes.of(each).cells]


def test_nine_cells_in_ten_have_an_outcome_and_the_rest_a_reason(full_facts):
    cells = [cell for engine in ENGINES for _, cell in cells_of(full_facts, engine)]
    declared = sum(len(each.dtype_configs) for engine in ENGINES for each in full_facts.get(BACKENDS, engine).patterns)
    assert sum(cell.message != NOT_STORED for cell in cells) == declared
    assert sum(cell.outcome != "not-run" for cell in cells) >= 0.9 * declared
    assert all(cell.message for cell in cells if cell.outcome in ("not-run", "raises"))


def test_backends_without_an_engine_of_their_own(full_facts):
    assert full_facts.get(PROBES, "native").engine == full_facts.build.default_engine
    for backend in ("tensorrt", "executorch"):
        assert {(cell.outcome, "no engine" in cell.message) for _, cell in cells_of(full_facts, backend)} == {
            ("not-run", True)
        }


@pytest.mark.pinned
@pytest.mark.parametrize(
    ("backend", "pattern", "outcome", "kernel"),
    [
        ("x86", "torch.nn.Linear", "quantized", "quantized.linear.default"),
        ("x86", "torch.nn.Conv2d+torch.nn.ReLU", "fused", "quantized.conv2d_relu.new"),
        # These keep their float class.
        ("x86", "torch.nn.PixelShuffle", "quantized", "aten.pixel_shuffle.default"),
        # FX ignores a qconfig that misses the fixed range.
        ("x86", "torch.nn.Sigmoid", "quantized", "aten.sigmoid.default"),
        ("onednn", "torch.nn.Linear+torch.nn.LeakyReLU", "fused", "quantized.linear_leaky_relu.default"),
    ],
)
def test_the_kernels_decide(full_facts, backend, pattern, outcome, kernel):
    cell = next(cell for name, cell in cells_of(full_facts, backend) if name == pattern)
    assert (cell.outcome, cell.kernels) == (outcome, (kernel,))
    assert not cell.fault
    assert (cell, *cell.retries)[-1].error_db > 20


def test_printed_scripts_reproduce_their_outcomes(full_site, full_facts):
    ran = [
        (probes, name, seen)
        for probes in (full_facts.get(PROBES, engine) for engine in ENGINES)
        for name, each in probes.results.items()
        for probe, first in each.items()
        for seen in (first, *(retry for retry in first.retries if retry.works))
        if seen.script and (HAS_VNNI or seen is first)
        # A page has no script for a call that nobody claims to work and that stays float.
        if probe.startswith("dtypes") or (probe != BARE and seen.outcome != "float")
    ]
    counts = {"quantized": 7, "fused": 4, "float": 2, "raises": 3, "lossy": 2, "wrong": 2, "saturates": 2}
    sample = [
        chosen
        for kind, count in counts.items()
        for chosen in drawn([each for each in ran if outcome_mark(each[2]).kind == kind], count, 3 * count)
    ]
    scripts = [probes.script(seen) for probes, _, seen in sample]
    outputs = outputs_of(scripts)
    for (probes, pattern, seen), script, printed in zip(sample, scripts, outputs, strict=True):
        page = full_site.page(f"reference/patterns/{slug(pattern)}")
        assert script in [each.text_content() for each in page.iter("pre")]
        seen = seen if HAS_VNNI else seen.without_vnni or seen
        assert_reproduced(seen, *printed, same_cpu=probes.environment.cpu == cpu_name())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "count", "switches"), [("qnnpack", 20, {}), ("onednn", 8, {}), ("onednn", 8, WITHOUT_VNNI)]
)
def test_a_fresh_observation_gives_what_the_site_shows(
    full_facts, monkeypatch, new_interpreters, backend, count, switches
):
    for name, value in switches.items():
        monkeypatch.setenv(name, value)
    shown = full_facts.get(PROBES, backend)
    if switches and not shown.has_both_ways:
        pytest.skip("Nothing is recorded for this torch.")
    shown = shown.with_vnni() if HAS_VNNI and not switches else shown.without_vnni()
    names = {*random.Random(0).sample(sorted(shown.targets), count), "torch.nn.Sigmoid", "torch.nn.Linear"}
    # A few patterns that sum no products were recorded only without VNNI.
    names = {name for name in names if shown.results[name]}
    fresh, shown = observed_now(PROBES, backend, names), shown.restricted(names)
    if (shown.environment.cpu, shown.environment.cpu_features.get("vnni")) == (cpu_name(), True) and HAS_VNNI:
        assert fresh.observations == shown.observations
    # Another CPU may round in another way.
    assert verdicts(fresh) == verdicts(shown)


def verdicts(probes):
    return {
        (name, probe): (
            seen.outcome,
            seen.kernels,
            bool(seen.limit),
            seen.script,
            probes.script(seen),
            probes.calls_of(name)[0],
        )
        for name, found in probes.results.items()
        for probe, seen in found.items()
    }
