"""What is installed, found out without importing it."""

import functools
import os
import platform
import re
import runpy
import sys
from collections.abc import Collection, Iterable
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from torch_atlas.calls import architectures
from torch_atlas.core.digests import digest, file_digest, files_digest
from torch_atlas.core.environment import Environment
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import PACKAGE
from torch_atlas.core.machine import cpu_features, cpu_name, is_installed, platform_name

#: The environment variables of torch and of its libraries, but for ours and for those that only name a folder.
_SWITCH = re.compile(r"(?!TORCH_ATLAS|.*_DIR$)(TORCH|PYTORCH|ATEN|ONEDNN|DNNL|MKL|FBGEMM).*")


def find_module(name: str) -> ModuleSpec | None:
    """Find a module without importing it. ``importlib.util.find_spec`` would ask a mock in ``sys.modules``."""
    return next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)


class Installed:
    def __init__(self) -> None:
        self._checkouts: dict[str, str] = {}

    @functools.cached_property
    def torch(self) -> Environment:
        spec = find_module("torch")
        if spec is None or spec.origin is None or not (folder := Path(spec.origin).parent).is_dir():
            raise AtlasError("PyTorch is not installed in this environment. Run `pip install torch`.")
        about = runpy.run_path(str(folder / "version.py"))
        commit = str(about.get("git_version"))
        # Builds against different libraries may share their version file.
        sizes = sorted((path.name, path.stat().st_size) for path in folder.glob("lib/*") if path.is_file())
        return Environment(
            str(about["__version__"]),
            commit if re.fullmatch("[0-9a-f]{40}", commit) else "",
            digest(f"{file_digest(folder / 'version.py')} {sizes}".encode()),
            python=platform.python_version(),
            platform=platform_name(),
            cpu=cpu_name(),
            cpu_features=cpu_features(),
        )

    @functools.cached_property
    def plug_ins(self) -> dict[str, str]:
        """Give the version of each device plug-in. Importing torch imports these too, and they register kernels."""
        return {
            each.dist.name: each.dist.version for each in metadata.entry_points(group="torch.backends") if each.dist
        }

    def provenance(self, packages: Iterable[str]) -> Environment:
        """Describe what is extracted here by reading torch and these packages."""
        found = {name: version for name in packages if (version := self.version(name))}
        return replace(self.torch, packages=self.plug_ins | found)

    def digest(self, packages: Collection[str]) -> str:
        """Return a digest of all that decides what we extract from torch and these packages.

        It holds versions and content but no paths, so that another environment with the same torch gets the same.
        """
        checkouts = [self._checkout_digest(name) for name in sorted({"torch", *packages})]
        switches = {name: value for name, value in os.environ.items() if _SWITCH.fullmatch(name)}
        described = msgspec.json.encode(self.provenance(packages), order="sorted")
        return digest(repr([described, checkouts, sorted(switches.items()), self._our_code]).encode())

    @functools.cached_property
    def _our_code(self) -> str:
        return files_digest([*PACKAGE.rglob("*.py"), architectures.FILE])

    def _checkout_digest(self, package: str) -> str:
        """Return a digest of a package that is used from a checkout, since that changes while its version stays."""
        if package not in self._checkouts:
            spec = find_module(package)
            folder = Path(spec.origin).parent if spec and spec.origin and not is_installed(spec.origin) else None
            self._checkouts[package] = files_digest(folder.rglob("*.py")) if folder else ""
        return self._checkouts[package]

    @staticmethod
    def version(package: str) -> str:
        """Return a package's version, or an empty text if it is not installed."""
        return next((each.version for each in metadata.distributions(name=package)), "")
