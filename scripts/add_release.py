"""Store the facts of one torch release in the package: python scripts/add_release.py 2.9.1"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.project import Project
from torch_atlas.feature_list import PARTS
from torch_atlas.features.history.records import Release
from torch_atlas.features.history.release_facts import release_of
from torch_atlas.features.history.stored import store_release
from torch_atlas.store.cache import Cache
from torch_atlas.store.live import LiveFacts
from torch_atlas.store.store import Store

_NEEDED = ("numpy", "expecttest", "msgspec", "pyyaml", "platformdirs", "setuptools")
_EXTRACT = "import sys, add_release; add_release.write_installed(sys.argv[1])"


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
        store_release(release)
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
        subprocess.run([sys.executable, "-m", "venv", "--upgrade-deps", environment], check=True)
    install = ["uv", "pip", "install", "--python", python] if installer == "uv" else [python, "-m", "pip", "install"]
    if installer != "micromamba":
        subprocess.run([*install, f"torch=={version}", *(["--index-url", index] if index else [])], check=True)
    subprocess.run([*install, *_NEEDED], check=True)
    return python


def _extract(python: str, folder: Path) -> Release:
    settings = {
        "PYTHONPATH": os.pathsep.join([str(PACKAGE.parent), str(Path(__file__).resolve().parent)]),
        "TORCH_ATLAS_CACHE": str(folder / "cache"),
    }
    subprocess.run([python, "-c", _EXTRACT, folder / "release.json"], env=os.environ | settings, check=True)
    return msgspec.json.decode((folder / "release.json").read_bytes(), type=Release)


def write_installed(path: str) -> None:
    facts = LiveFacts(PARTS, Project(), Store(Cache(), fresh=True))
    Path(path).write_bytes(msgspec.json.encode(release_of(facts)))


if __name__ == "__main__":
    raise SystemExit(main())
