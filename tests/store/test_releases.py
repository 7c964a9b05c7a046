"""Several recorded releases, and a torch that has none. Here another release is made to stand in for ours."""

import pytest
from msgspec.structs import replace

import record
from support.commands import atlas, atlas_json
from support.facts import live_facts
from torch_atlas.core.catalog import Catalog
from torch_atlas.core.environment import Environment
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.lookup import Hit
from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.features.coverage.records import BARE_EXPORTS
from torch_atlas.features.export.parts import TRACES
from torch_atlas.features.models.outlooks import Outlook
from torch_atlas.features.models.shipped import MODEL_RUNS, readings, runs_on
from torch_atlas.features.runtimes import subjects
from torch_atlas.features.runtimes.parts import DECLARED, RUNS
from torch_atlas.site.operator_pages.command import _is_beyond_the_stand_in
from torch_atlas.store import recorded
from torch_atlas.store.cache import Cache
from torch_atlas.store.child import Pool
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store

pytestmark = pytest.mark.pinned

RELEASES = list(recorded.recorded_files(TRACES))
DTYPE_ERROR = "RuntimeError: \"avg_pool3d_out_frame\" not implemented for 'BFloat16'"


@pytest.fixture
def standing_in(monkeypatch):
    """Return a function that lets a release stand in, and gives a catalog. Nothing slow may then be observed."""
    answer_all = Pool.answer_all
    slow = {part.name for part in PARTS if part.recorded}

    def only_what_is_quick(pool, batches, *listeners):
        assert not slow & {request.part for batch in batches.values() for request in batch}
        answer_all(pool, batches, *listeners)

    def let(release):
        find = recorded.find_recorded

        def found(part, request, installed):
            return (held := find(part, request, Environment(release))) and held._replace(
                provenance=replace(held.provenance, stands_in=not part.requires(request.name))
            )

        monkeypatch.setattr("torch_atlas.store.store.find_recorded", found)
        return Catalog(LiveFacts(PARTS, Project(), Store(Cache())))

    monkeypatch.setattr(Pool, "answer_all", only_what_is_quick)
    return let


def test_every_release_from_the_first_on_has_all_of_pytorchs_own_observations():
    assert RELEASES[:4] == ["2.13.0", "2.14.1", "2.15.0", "2.16.0"]
    for part in (each for each in (*PARTS, BARE_EXPORTS) if each.recorded):
        for name in (each for each in (part.names.builtin if part.names else [""]) if not part.requires(each)):
            # Only a CPU with VNNI can record that one.
            assert list(recorded.recorded_files(part, name)) == RELEASES or name == "onednn", (part.name, name)


def test_a_later_release_costs_a_small_share_of_the_first():
    first, *later = (
        sum(each.stat().st_size for each in (recorded.FOLDER / f"torch-{name}").iterdir()) for name in RELEASES
    )
    assert max(later) < first / 6


def test_releases_may_be_stored_in_any_order_and_replaced(tmp_path, monkeypatch):
    held = {each: recorded.recording_of(DECLARED, "mps", each) for each in RELEASES}
    monkeypatch.setattr(recorded, "FOLDER", tmp_path)
    recorded.store_recording(held["2.16.0"], "2.14.1")
    for release in ("2.16.0", "2.13.0", "2.15.0", "2.14.1"):
        recorded.store_recording(held[release], release)
    assert [path.suffix for path in sorted(tmp_path.glob("*/*"))] == [".json", ".edits", ".edits", ".edits"]
    assert all(recorded.recording_of(DECLARED, "mps", each) == held[each] for each in RELEASES[:4])
    (first := tmp_path / "torch-2.13.0/runtimes-mps.json").write_text(first.read_text().replace("aten", "eaten"))
    with pytest.raises(AtlasError, match=r"runtimes-mps\.edits is damaged"):
        recorded.recording_of(DECLARED, "mps", "2.16.0")


@pytest.mark.parametrize(
    ("release", "runtime", "is_due"),
    [
        ("2.99.0", "onnx", True),
        ("2.99.0", "xnnpack", False),
        ("2.14.1", "onnx", False),
        ("2.15.0", "xnnpack", True),
        ("2.16.0", "openvino", False),
    ],
)
def test_a_runtime_is_recorded_with_the_newest_torch_that_it_supports(monkeypatch, release, runtime, is_due):
    monkeypatch.setattr(record, "_RELEASE", release)
    assert record.is_due(RUNS, runtime) == is_due


@pytest.mark.parametrize("release", RELEASES)
def test_an_architecture_and_its_operators_were_run_with_the_same_runtime(standing_in, release):
    catalog = standing_in(release)
    for runtime in ("onnx", "executorch-portable", "xnnpack", "openvino", "coreml"):
        whole, single = runs_on(catalog, runtime).environment, catalog.facts.recording(RUNS, runtime)
        assert whole.torch == single.torch and single.packages.items() <= whole.packages.items()
        assert runs_on(catalog, runtime).by_name.keys() == recorded.shipped_record(MODEL_RUNS, runtime).by_name.keys()


@pytest.mark.parametrize("command", [("op", "silu"), ("api", "F.unfold"), ("op", DTYPE_ERROR)])
def test_a_question_on_another_torch_is_answered_from_the_nearest_release_which_is_named(standing_in, command):
    standing_in("2.16.0")
    assert "of this torch, 2.16.0 stands in. --fresh observes them here." in atlas(*command).stderr
    assert atlas_json(*command)["observed_with"] == "2.16.0"


def test_the_card_names_the_stand_in_and_what_is_known_to_differ_from_it(standing_in):
    standing_in("2.16.0")
    # The default table of 2.16 has no entry for it, and that of 2.13 has.
    shown = " ".join(atlas("op", "softshrink").stdout.split())
    assert "is of torch 2.16.0. Going from that to your 2.13, we know of this: - aten.softshrink.default:" in shown
    assert "observed with 2.16.0, the nearest recorded release" in shown
    assert "we know of this" not in atlas("op", "relu").stdout


def test_advice_to_upgrade_names_the_release_that_was_observed(standing_in):
    standing_in("2.16.0")
    [answer, *_] = atlas_json("op", DTYPE_ERROR.replace("BFloat16", "Double"))["answers"]
    assert "In torch 2.16, on the CPU, Double did not raise this" in answer["text"]
    assert [each["text"] for each in answer["cures"]] == ["upgrade to torch 2.16"]


def test_the_recorded_release_itself_says_nothing_of_a_stand_in():
    assert "stands in" not in atlas("op", "silu").stderr
    assert "observed_with" not in atlas_json("op", "silu")


def test_an_operator_that_the_stand_in_lacks_has_to_be_observed(standing_in):
    catalog = standing_in("2.16.0")
    assert [_is_beyond_the_stand_in(catalog, [Hit("op", name)]) for name in ("aten.qr", "aten.relu")] == [True, False]


def test_no_stand_in_decides_coverage(standing_in):
    facts = standing_in("2.16.0").facts
    assert (facts.stand_in(TRACES), facts.exact.recording(TRACES)) == ("2.16.0", None)
    assert "assert not slow" in atlas("coverage", "onnx", status=2).stderr


def test_a_result_stays_with_its_call_where_a_release_has_another(standing_in):
    # OpInfo's first sample of renorm changed after 2.13, with which Core ML was recorded.
    before = subjects.of_name(Catalog(live_facts()), "torch.renorm")
    after = subjects.of_name(standing_in("2.16.0"), "torch.renorm")
    assert after.cases[0].call.id != before.cases[0].call.id and "coreml" not in after.cases[0].results
    assert after.observed_key("coreml") == before.observed_key("coreml") != "?"
    speaking = after.deciding_case("coreml").call
    assert (speaking.id, speaking.differs[-1].label) == (before.cases[0].call.id, "the arguments of torch 2.13.0")


@pytest.mark.parametrize("release", RELEASES)
def test_the_calls_of_a_plain_cnn_work_everywhere_in_every_release(standing_in, release):
    catalog, model = standing_in(release), readings().examined("timm:resnet50")
    assert {Outlook(catalog, name, model).verdict for name in ("onnx", "executorch-portable", "openvino")} == {"works"}


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("ops/aten.silu", "; as observed since 2.13"),
        ("python/torch.nn.functional.silu", "; as observed since 2.13"),
        # Its result has had a grad_fn since 2.15.
        ("ops/aten.special_bessel_j0", "as observed: export and dtypes since 2.13, backward from 2.13 to 2.14"),
    ],
)
def test_a_card_says_in_which_releases_its_observations_hold(full_site, page, said):
    assert said in full_site.text(f"reference/{page}")
