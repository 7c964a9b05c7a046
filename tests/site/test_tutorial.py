import json
import os
import re
import subprocess
import sys
from pathlib import Path

from support.commands import ROOT
from support.sites import Site

BLOCK = re.compile(r"```(?:\{code-block\} \w+\n:caption: (\S+)\n\n|shell\n)(.*?)```", re.DOTALL)


def test_the_tutorial_runs_as_written(full_facts, tmp_path):
    def shell(command):
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)

    commands = []
    for name, content in BLOCK.findall((ROOT / "docs/manual/your-backend.md").read_text()):
        if name:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        else:
            commands.append(content)
            done = shell(content)
            assert done.returncode == 0, done.stderr
    shown = re.search(r"```console\n\$ .*\n([^`]*)", (ROOT / "docs/manual/coverage.md").read_text())[1]
    assert done.stdout == shown
    rows = Site(tmp_path / "html").page("index").xpath("(//table)[position() <= 2]/tbody/tr")
    status = {row[0].text_content(): row[1].text_content()[2:] for row in rows}
    names = "aten.silu.default", "aten.tanh.default", "aten.relu.default", "tiny.square.default"
    assert [status.get(name) for name in names] == ["reachable", "reachable", None, "native"]
    assert "Squares each element" in next(row for row in rows if row[0].text_content() == names[3]).text_content()

    # As the file would be if the backend had once had this kernel.
    earlier = json.loads((tmp_path / "coverage.json").read_text())
    (tmp_path / "coverage.json").write_text(json.dumps(earlier | {"native": [*earlier["native"], "aten.relu.default"]}))
    lost = shell(next(command for command in commands if "--check" in command))
    assert lost.returncode == 1
    assert lost.stdout == "aten.relu.default was native and is now missing\n"
