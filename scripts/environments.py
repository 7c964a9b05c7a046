"""Give each runtime an environment of its own, at its pinned version. With no name, make them all.

Each sees the packages of this one, so torch is not installed again.
"""

import json
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from torch_atlas.features.runtimes.records import RUNTIMES, Virtualenv

_FOLDER = Path(sys.prefix) / "runtimes"


def python_of(environment: Virtualenv) -> Path:
    return _FOLDER / environment.name / "bin" / "python"


def installed(environment: Virtualenv) -> Path:
    """Its Python. Only this uses the network, and only when a pin or torch has changed."""
    folder, torch = _FOLDER / environment.name, metadata.version("torch")
    stamp, wanted = folder / "pins.json", json.dumps([torch, environment.pins])
    if not (stamp.exists() and stamp.read_text() == wanted):
        venv.create(folder, clear=True, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": folder, "platbase": folder}))
        (packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
        # Naming torch keeps pip from fetching another release for a package that wants one.
        pins = [f"{name}=={version}" for name, version in {"torch": torch, **environment.pins}.items()]
        options = ["--quiet", "--disable-pip-version-check", "--no-compile", *["--no-deps"] * environment.bare]
        subprocess.run([python_of(environment), "-m", "pip", "install", *options, *pins], check=True)
        stamp.write_text(wanted)
    return python_of(environment)


if __name__ == "__main__":
    needed = {each.name: each for name in sys.argv[1:] or RUNTIMES if (each := RUNTIMES[name].environment)}
    with ThreadPoolExecutor() as pool:
        list(pool.map(installed, needed.values()))
