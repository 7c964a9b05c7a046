"""The lines that many scripts share. A site holds them once, and static/passages.js puts them back into each script."""

import json
from functools import lru_cache
from hashlib import sha256


@lru_cache(256)
def passage_files(passage: str) -> dict[str, bytes]:
    """Return, by path below ``_atlas``, the text for a reader without JavaScript and then the script that holds it."""
    stem = f"code/{sha256(passage.encode()).hexdigest()[:12]}"
    # A page that is opened from a disk may load a script, and may not fetch the text.
    script = f"document.currentScript.passage={json.dumps(passage)}\n"
    return {f"{stem}.txt": passage.encode(), f"{stem}.js": script.encode()}
