"""The files whose content decides whether a cached part still holds."""

import sys
from pathlib import Path

from torch_atlas.extract import compat, user_code
from torch_atlas.model.machine import file_digest


def dependencies(started: float) -> dict[str, str] | None:
    """Digest by path of our code, the user's, and anything else that is not an installed package.

    None if one of them changed after ``started``: its digest might not be that of the code that ran.
    """
    paths = set(user_code.files_read())
    for name, module in list(sys.modules.items()):
        file = user_code.file_of(module)
        if file and (name.partition(".")[0] == "torch_atlas" or not user_code.is_installed(file)):
            paths.add(file)
    files = [Path(path) for path in sorted(paths) if not Path(path).name.startswith(compat.SCRATCH_MODULE)]
    digests = {str(file): file_digest(file) for file in files}
    return None if any(_changed_since(file, started) for file in files) else digests


def _changed_since(file: Path, moment: float) -> bool:
    # The change time, since tools may set the modification time to any date.
    return file.is_file() and file.stat().st_ctime > moment
