import gc
import json

import pytest
import torch

from support.commands import ROOT, atlas, refusal
from support.facts import SNAPSHOT
from torch_atlas.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("op no_such_thing", "no operator called"),
        ("backend-config xnnpack", "Choose from: native, x86"),
        ("backend-config nowhere.module:config", "no module called 'nowhere'"),
        ("coverage absent.txt", "Cannot read the op set absent.txt"),
        ("diff 1.13 2.9", "no stored release called '1.13'"),
        ("diff absent.json 2.9", "Cannot read the snapshot absent.json"),
        ("coverage /dev/zero", "over the limit of 20 MB"),
        ("op silu --snapshot any.json --fresh", "Drop --snapshot or --fresh"),
        ("op silu --snapshot any.json --import mine", "Drop --snapshot or --import"),
        ("coverage ops.txt --snapshot any.json --examples mine:inputs", "Drop --snapshot or --examples"),
        ("model m.pt2 --snapshot any.json --import mine --examples mine:inputs", "Drop --snapshot or --examples."),
        ("diff 2.9 installed --snapshot any.json --import mine", "Drop --snapshot or --import"),
        ("model absent.pt2", "no file called absent.pt2"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(arguments, message):
    assert message in refusal(*arguments.split())


def test_snapshot_stores_all_the_facts(full_facts, tmp_path):
    atlas("snapshot", "-o", tmp_path / "all.json")
    snapshot = SNAPSHOT.read(tmp_path / "all.json")
    aten = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
    assert {each.schema.partition("(")[0] for each in snapshot.operators.overloads} >= set(aten)
    assert snapshot.traces.exports_to("aten.silu.default")[0] == ("aten.mul.Tensor", "aten.sigmoid.default")
    assert snapshot.probes["qnnpack"].results["torch.nn.Linear"]["static"].was_run
    # A runtime or a quantizer may be recorded with another release.
    of_others = ("runtimes", "runs", "cured", "quantizers")
    own = (each for label, each in snapshot.provenance.items() if label.split()[0] not in of_others)
    assert {each.torch for each in own} == {torch.__version__}
    assert snapshot.provenance["traces"].packages["numpy"]
    assert str(ROOT) not in (tmp_path / "all.json").read_text()


def test_main_leaves_the_callers_collector_as_it_was(capsys):
    before = gc.isenabled(), gc.get_threshold()
    assert main(["diff", "2.6", "2.7", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["old"] == "2.6.0"
    assert (gc.isenabled(), gc.get_threshold()) == before
