"""Runs Sphinx and our command.

They run in this process. Give ``process=True`` for what only a process can show, such as a kill or a limit. Another
``executable``, or a variable that Python reads as it starts, such as PYTHONPATH or PYTHONHASHSEED, implies it.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import environments
from support import in_process
from torch_atlas.cli.main import main
from torch_atlas.features.runtimes.records import RUNTIMES

ROOT = Path(__file__).resolve().parent.parent.parent
# With torch loaded, a script would spend much of its time collecting garbage: as it runs, in its forks and at its end.
# Python also maps and unmaps memory for each call that crosses the end of a block of frames, which can add five seconds
# to importing ExecuTorch. A large first frame makes one block that holds them all.
_RUN_QUICKLY = """import atexit, gc, os
gc.set_threshold(100_000)
os.register_at_fork(before=gc.freeze)
atexit.register(gc.freeze)
exec(compile({script!r}, "<string>", "exec").replace(co_stacksize=2**17))
"""


def python(*arguments, status=0, env=None, executable=sys.executable, **options):
    if arguments[0] == "-c":
        arguments = ("-c", _RUN_QUICKLY.format(script=arguments[1]), *arguments[2:])
    command = [executable, *map(str, arguments)]
    if executable != sys.executable:
        # The runtimes are installed without byte code, and each process would take seconds to compile them again.
        env = {"PYTHONDONTWRITEBYTECODE": ""} | (env or {})
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), timeout=1500, **options
    )
    return _checked(done, status)


def _checked(done, status):
    assert status is None or done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def _run(module, function, arguments, process=False, status=0, env=None, **options):
    if process or "executable" in options or any(name.startswith(("PYTHON", "TZ")) for name in env or ()):
        return python("-m", module, *arguments, status=status, env=env, **options)
    return _checked(in_process.call(function, arguments, env, **options), status)


def sphinx(source, output, *arguments, **options):
    return _run("sphinx", in_process.sphinx_main, ("--no-color", source, output, *arguments), **options)


def atlas(*arguments, **options):
    return _run("torch_atlas", main, arguments, **options)


def atlas_json(*arguments, **options):
    return json.loads(atlas(*arguments, "--json", **options).stdout)


def refusal(*arguments, **options):
    """The message of a command that must end with bad input."""
    done = atlas(*arguments, status=2, **options)
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
    return done.stderr


def missing_tool(reason):
    (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(f"{reason}; `make test` installs it")


def runtime_python(runtime):
    """That of the environment in which `make test` installs it."""
    executable = Path(sys.prefix) / "runtimes" / RUNTIMES[runtime].environment.name / "bin/python"
    return executable if executable.exists() else missing_tool(f"{runtime} is not there")


def with_libraries():
    """The variables with which any of our Pythons finds transformers and timm."""
    folder = environments.packages_of(environments.LIBRARIES)
    return {"PYTHONPATH": str(folder)} if folder.exists() else missing_tool("transformers is not there")


def oldest_sphinx():
    folder = ROOT / ".venv/sphinx7"
    return {"PYTHONPATH": str(folder)} if folder.exists() else missing_tool("Sphinx 7.2.6 is not there")


def package_copy(folder):
    """A copy to edit, and the environment in which it is the one that runs."""
    package = shutil.copytree(ROOT / "ext/torch_atlas", folder / "lib/torch_atlas")
    return package, {"PYTHONPATH": str(package.parent)}
