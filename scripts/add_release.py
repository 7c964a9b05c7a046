"""Add a release of torch to the package: python scripts/add_release.py 2.17.0

From the oldest recorded release on, it records all that is slow to observe, and each runtime whose newest supported
torch this is. That takes hours, and goes on where it was stopped. Of an older release it stores only the history.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from torch_atlas.core.environment import version_of
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import PACKAGE
from torch_atlas.features.export.parts import TRACES
from torch_atlas.store.recorded import recorded_files, release_order

_NEEDED = ("numpy", "expecttest", "msgspec", "pyyaml", "platformdirs", "setuptools")
_RECORD = Path(__file__).resolve().with_name("record.py")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="the newest patch of the release, such as 2.9.1")
    parser.add_argument("--installer", choices=("pip", "uv", "micromamba"), default="pip")
    parser.add_argument("--index", help="where pip or uv finds torch, such as https://download.pytorch.org/whl/cpu")
    parser.add_argument("--python", help="an interpreter that has this torch already; it is not installed again")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="torch-atlas-") as folder:
            python = options.python or _install(Path(folder) / "env", options.version, options.installer, options.index)
            _record(python, options.version)
    except (AtlasError, OSError, subprocess.CalledProcessError) as error:
        print(f"add_release: {error}", file=sys.stderr)
        return 2
    print(f"Added torch {options.version}.")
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


def _record(python: str, version: str) -> None:
    asking = "from importlib.metadata import version; print(version('torch'))"
    if (found := version_of(subprocess.check_output([python, "-c", asking], text=True).strip())) != version:
        raise AtlasError(f"That gave torch {found}, not {version}. Give the full version.")
    is_recorded = release_order(version) >= release_order(next(iter(recorded_files(TRACES))))
    path = os.pathsep.join([str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = subprocess.run([python, _RECORD, *["--history"] * (not is_recorded)], env=os.environ | {"PYTHONPATH": path})
    # The status 1 only says that a stored result has changed.
    if done.returncode not in (0, 1):
        raise AtlasError("Recording failed; see above. Run this again to go on.")


if __name__ == "__main__":
    raise SystemExit(main())
