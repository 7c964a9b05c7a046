"""No character that a terminal obeys, or that reorders text, gets from the facts to a reader."""

import json
import re

import msgspec
import pytest
from msgspec.structs import replace

from support.commands import ROOT, atlas
from support.facts import Snapshot
from torch_atlas.core.project import Project
from torch_atlas.features.python_api.index import CALLS, PUBLIC_NAMES
from torch_atlas.features.python_api.records import PublicNames
from torch_atlas.features.quantization.patterns.parts import BACKENDS
from torch_atlas.store.child import run_once

pytestmark = pytest.mark.slow

UNSEEN, SPELLED = "\u202e\x1b", r"\u202e\x1b"
#: As they are, or as JSON escapes ESC, which a script would turn back into the character.
UNSPELLED = re.compile(r"[\u202e\x1b]|\\u001b")
#: The fields that hold free text: docstrings, source, messages and the names of a user's things.
FREE_TEXT = {"summary", "doc", "code", "function", "recipe", "cpu", "platform", "accelerator", "engine"}
FREE_TEXT |= {"error", "message", "detail", "reason", "warning", "raised", "inputs"}


def marked(value, is_free=False):
    if isinstance(value, dict) and "target" in value and "differs" in value:
        return value | {"differs": [*value["differs"], ["words", "", UNSEEN]]}
    if isinstance(value, dict):
        return {key: marked(each, key in FREE_TEXT) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [marked(each) for each in value]
    if not isinstance(value, str):
        return value
    return value + UNSEEN if is_free else value.replace("torch.nn.ReLU", f"mine.Re{UNSEEN}LU")


@pytest.fixture
def unseen(project, small, facts):
    name = "torch.nn.functional.silu"
    names = PublicNames({name: facts.get(PUBLIC_NAMES).names[name]}, {"aten.var": f"Own{UNSEEN}."})
    snapshot = replace(small, public_names=names, calls=facts.get(CALLS, only=[name]).restricted([name]))
    project.use(msgspec.convert(marked(msgspec.to_builtins(snapshot)), Snapshot))
    timings = json.loads((ROOT / "docs/data/benchmarks.json").read_text())
    project.write("data/benchmarks.json", json.dumps(marked(timings | {"results": timings["results"][:2]})))
    project.write("ops.json", json.dumps(["aten.sigmoid", f"mine{UNSEEN}"]))
    project.settings["atlas_op_sets"] = {"mine": "ops.json"}
    return project


def test_pages_indexes_and_downloads_spell_them_out(unseen):
    site = unseen.build()
    texts = {
        name: content.decode()
        for name, content in site.contents().items()
        if name.endswith((".html", ".js", ".json", ".csv", ".txt", ".xml"))
    }
    found = {
        name: text[max(0, at.start() - 60) : at.end()] for name, text in texts.items() if (at := UNSPELLED.search(text))
    }
    assert found == {}
    assert f"element-wise.{SPELLED}" in site.text("reference/python/torch.nn.functional.silu")


@pytest.mark.parametrize("command", [("op", "silu"), ("api", "F.silu"), ("backend-config", "x86")])
def test_commands_spell_them_out(unseen, command):
    done = atlas(*command, "--snapshot", unseen.source / "snapshot.json")
    assert SPELLED in done.stdout
    assert not UNSPELLED.search(done.stdout + done.stderr)


def test_the_worker_spells_out_the_names_of_a_users_things(tmp_path):
    (tmp_path / "mine.py").write_text(f"CONFIG = {{'configs': [{{'pattern': type({'Odd' + UNSEEN!r}, (), {{}})}}]}}")
    backend = run_once(
        BACKENDS, BACKENDS.request("a", Project(path=(str(tmp_path),)).with_settings(backends={"a": "mine:CONFIG"}))
    )
    assert [each.pattern.name for each in backend.patterns] == [f"mine.Odd{SPELLED}"]
