"""What is installed, found out without importing it."""

import functools
import platform
import re
import runpy
import sys
from collections.abc import Iterable
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from torch_atlas.core.digests import digest, file_digest
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.machine import cpu_name, platform_name
from torch_atlas.core.part import Part
from torch_atlas.core.provenance import Provenance


def find_module(name: str) -> ModuleSpec | None:
    """Not importlib's find_spec, which would ask a mock in sys.modules."""
    return next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)


class Installed:
    @functools.cached_property
    def torch(self) -> Provenance:
        spec = find_module("torch")
        if spec is None or spec.origin is None or not (folder := Path(spec.origin).parent).is_dir():
            raise AtlasError("PyTorch is not installed in this environment. Run `pip install torch`.")
        about = runpy.run_path(str(folder / "version.py"))
        commit = str(about.get("git_version"))
        # Builds against different libraries may share their version file.
        sizes = sorted((path.name, path.stat().st_size) for path in folder.glob("lib/*") if path.is_file())
        return Provenance(
            str(about["__version__"]),
            commit if re.fullmatch("[0-9a-f]{40}", commit) else "",
            digest(f"{file_digest(folder / 'version.py')} {sizes}".encode()),
            python=platform.python_version(),
            platform=platform_name(),
            cpu=cpu_name(),
        )

    @functools.cached_property
    def _autoloaded(self) -> dict[str, str]:
        """Importing torch imports these too, and they register kernels."""
        return {
            each.dist.name: each.dist.version for each in metadata.entry_points(group="torch.backends") if each.dist
        }

    def provenance(self, packages: Iterable[str]) -> Provenance:
        """Of what is extracted here by reading torch and these packages."""
        found = {name: version for name in packages if (version := self.version(name))}
        return replace(self.torch, packages=self._autoloaded | found)

    def digest(self, parts: Iterable[Part[Any]]) -> str:
        """Return a digest of torch and of the packages that these parts read."""
        packages = sorted({package for part in parts for package in part.packages})
        return digest(msgspec.json.encode(self.provenance(packages), order="sorted"))

    @staticmethod
    def version(package: str) -> str:
        """Empty if it is not installed."""
        return next((each.version for each in metadata.distributions(name=package)), "")
