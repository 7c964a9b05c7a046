"""Stores the facts of one torch release in the package. ``scripts/add_release.py`` runs this."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import write_atomically
from torch_atlas.core.request import Project
from torch_atlas.features.history import releases
from torch_atlas.features.history.installed import export_results
from torch_atlas.features.history.release_facts import release_of
from torch_atlas.features.history.releases import Release, encode_release, release_order, stored_releases
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.parts import Parts

_NEEDED = ("numpy", "expecttest", "msgspec", "pyyaml", "platformdirs", "setuptools")
_EXTRACT = (
    "import sys; from torch_atlas.features.history.add_release import write_installed; write_installed(sys.argv[1])"
)


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Install a torch release into a throw-away environment and store its facts."
    )
    parser.add_argument("version", help="the newest patch of the release, such as 2.9.1")
    parser.add_argument("--installer", choices=("pip", "uv", "micromamba"), default="pip")
    parser.add_argument("--index", help="where pip or uv finds torch, such as https://download.pytorch.org/whl/cpu")
    parser.add_argument("--python", help="an interpreter that has this torch already; nothing is installed")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="torch-atlas-") as folder:
            python = options.python or _install(Path(folder) / "env", options.version, options.installer, options.index)
            release = _extract(python, Path(folder))
        if release.version != options.version:
            raise AtlasError(f"That gave torch {release.version}, not {options.version}. Give the full version.")
        store(release)
    except (AtlasError, OSError, subprocess.CalledProcessError) as error:
        print(f"add_release: {error}", file=sys.stderr)
        return 2
    print(f"Stored torch {release.version}: {len(release.overloads):,} overloads.")
    return 0


def _install(environment: Path, version: str, installer: str, index: str | None) -> str:
    python = str(environment / "bin" / "python")
    if installer == "micromamba":
        packages = [f"pytorch-cpu=={version}", "python={}.{}".format(*sys.version_info), "pip"]
        subprocess.run(["micromamba", "create", "-qy", "-p", environment, "-c", "conda-forge", *packages], check=True)
    else:
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    install = ["uv", "pip", "install", "--python", python] if installer == "uv" else [python, "-m", "pip", "install"]
    if installer != "micromamba":
        subprocess.run([*install, f"torch=={version}", *(["--index-url", index] if index else [])], check=True)
    subprocess.run([*install, *_NEEDED], check=True)
    return python


def _extract(python: str, folder: Path) -> Release:
    settings = {"PYTHONPATH": str(releases.FOLDER.parent.parent), "TORCH_ATLAS_CACHE": str(folder / "cache")}
    subprocess.run([python, "-c", _EXTRACT, folder / "release.json"], env=os.environ | settings, check=True)
    return msgspec.json.decode((folder / "release.json").read_bytes(), type=Release)


def write_installed(path: str) -> None:
    parts = Parts(Cache())
    Path(path).write_bytes(msgspec.json.encode(release_of(LiveFacts(Project(), parts), export_results(parts))))


def store(release: Release) -> None:
    """Each file holds the difference from the release before it, so the next one is written again too."""
    by_name = {each.name: each for each in stored_releases()} | {release.name: release}
    previous = None
    for name in sorted(by_name, key=release_order):
        write_atomically(releases.FOLDER / f"{name}.jsonl", encode_release(by_name[name], previous))
        previous = by_name[name]
