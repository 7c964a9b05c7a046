"""Give each runtime an environment of its own, at its pinned version. With no name, make them all.

The name ``architectures`` stands for transformers and timm. Each environment sees the packages of this one, so torch is
not installed again.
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
#: These hold the architectures. timm asks for torchvision, which must stay out, so all that they need is named.
LIBRARIES = Virtualenv(
    "architectures",
    {"transformers": "5.27.1", "timm": "1.0.32", "scipy": "1.17.1", "huggingface_hub": "2.8.0", "tokenizers": "0.23.3"}
    | {"safetensors": "0.8.0", "regex": "2026.12.28", "tqdm": "4.70.2", "kernels": "0.19.3", "typer": "0.30.1"}
    | {"httpx2": "2.18.4", "httpcore2": "2.18.4", "anyio": "4.16.0", "h11": "0.16.0", "truststore": "0.10.5"}
    | {"click": "8.5.1", "pydantic": "2.14.4", "pydantic_core": "2.50.5", "annotated_types": "0.8.0"}
    | {"typing_inspection": "0.4.5", "tomlkit": "0.15.3"},
    bare=True,
)


def python_of(environment: Virtualenv) -> Path:
    return _FOLDER / environment.name / "bin" / "python"


def packages_of(environment: Virtualenv) -> Path:
    folder = _FOLDER / environment.name
    return Path(sysconfig.get_path("purelib", vars={"base": folder, "platbase": folder}))


def installed(environment: Virtualenv) -> Path:
    """Its Python. Only this uses the network, and only when a pin or torch has changed."""
    folder, torch = _FOLDER / environment.name, metadata.version("torch")
    stamp, wanted = folder / "pins.json", json.dumps([torch, environment.pins_for(torch)])
    if not (stamp.exists() and stamp.read_text() == wanted):
        venv.create(folder, clear=True, symlinks=True)
        outer = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
        (packages_of(environment) / "outer.pth").write_text(outer)
        # Naming torch keeps pip from fetching another release for a package that wants one.
        pins = [f"{name}=={version}" for name, version in {"torch": torch, **environment.pins_for(torch)}.items()]
        options = ["--quiet", "--disable-pip-version-check", "--no-compile", *["--no-deps"] * environment.bare]
        subprocess.run([python_of(environment), "-m", "pip", "install", *options, *pins], check=True)
        stamp.write_text(wanted)
    return python_of(environment)


if __name__ == "__main__":
    known = {name: each.environment for name, each in RUNTIMES.items()} | {LIBRARIES.name: LIBRARIES}
    needed = {each.name: each for name in sys.argv[1:] or known if (each := known[name])}
    with ThreadPoolExecutor() as pool:
        list(pool.map(installed, needed.values()))
