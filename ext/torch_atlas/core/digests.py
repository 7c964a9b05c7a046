"""These functions give short digests of content and of files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """Return the digest of a file's content, or an empty text if it cannot be read."""
    try:
        return digest(path.read_bytes())
    except OSError:
        return ""


def files_digest(paths: Iterable[Path]) -> str:
    return digest(" ".join(map(file_digest, sorted(paths))).encode())
