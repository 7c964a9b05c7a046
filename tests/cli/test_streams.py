"""The exit status and the messages, whatever becomes of the standard streams or is in the user's text."""

import os
import subprocess
import sys

import pytest

from support.commands import atlas, atlas_json, refusal

DIFF = "diff 2.8 2.9"
FAILING_CHECK = """
import sys
from torch_atlas.cli import main
from torch_atlas.core.feature import Command, Feature
from torch_atlas.terminal import output

def run(options, features):
    for _ in range(3):
        output.show("lost" * int(sys.argv[1]))
    return 1

main.FEATURES = (Feature(commands=(Command("check", "fail", lambda parser: None, run),)),)
sys.exit(main.main(["check"]))
"""


def in_shell(arguments):
    command = ["sh", "-c", f'"$0" -m torch_atlas {arguments}', sys.executable]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{DIFF} >/dev/full", "No space left"),
        (f"{DIFF} --json >/dev/full", "No space left"),
        ("--help >/dev/full", "No space left"),
        (f"{DIFF} >&-", "Standard output is closed"),
    ],
)
def test_output_that_cannot_be_written_gets_one_line(arguments, message):
    done = in_shell(arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


@pytest.mark.parametrize("stderr", ["2>&-", "2>/dev/full"])
def test_notes_that_cannot_be_written_are_dropped(small_file, stderr):
    noted = in_shell(f"op sigmiod --json --snapshot {small_file} {stderr}")
    assert (noted.returncode, noted.stdout[0]) == (0, "{")
    for bad in ("diff 1.0 2.9", "no-such-command"):
        done = in_shell(f"{bad} {stderr}")
        assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.parametrize("words", [1, 100_000])
def test_a_failed_check_outlives_its_reader(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-c", FAILING_CHECK, str(words)], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_an_argument_that_is_refused_is_shown_as_text():
    assert r"arguments: \x1b[31m" in refusal("diff", "2.8", "2.9", "\x1b[31m", process=True)
    assert "is not UTF-8 text" in refusal("backend-config", "mine\udcff:config", process=True)


def test_a_folder_and_an_exception_that_are_not_utf_8(tmp_path, small_file):
    (folder := tmp_path / "caf\udce9").mkdir()
    (folder / "mine.py").write_text('OPS = ["sigmoid"]\ndef broken(): raise ValueError("\\x1b[31m\\x01\\udcff")')
    assert r"ValueError: \x1b[31m\x01\udcff (at" in refusal("backend-config", "mine:broken", cwd=folder)
    found = atlas_json("coverage", "mine:OPS", "--snapshot", small_file, cwd=folder)
    assert "aten.sigmoid.default" in found["native"]


@pytest.mark.parametrize("command", ["backend-config", "op silu --table"])
def test_an_import_error_in_the_users_function_is_theirs(tmp_path, command):
    (tmp_path / "mine.py").write_text("def make():\n    from torch._decomp import nonesuch\n")
    message = refusal(*command.split(), "mine:make", cwd=tmp_path)
    assert "ImportError: cannot import name 'nonesuch'" in message
    assert "not in this torch" not in message


def test_model_imports_beside_a_snapshot(tmp_path, small_file):
    (tmp_path / "first.py").write_text("import torch\ntorch.chosen = torch.nn.Sigmoid")
    (tmp_path / "net.py").write_text("import torch\ndef make(): return torch.chosen(), (torch.ones(2),)")
    done = atlas("model", "net:make", "--import", "first", "--snapshot", small_file, cwd=tmp_path)
    assert "aten.sigmoid.default" in done.stdout
