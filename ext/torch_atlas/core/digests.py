"""Short digests of content, and of the files that hold it."""

import hashlib
import os
from pathlib import Path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """Of a file's content, or of the names in a folder. Empty if it cannot be read."""
    try:
        if path.is_dir():
            return digest(
                b"/".join(sorted(os.fsencode(each.name) for each in path.iterdir() if each.name != "__pycache__"))
            )
        return digest(path.read_bytes())
    except OSError:
        return ""
