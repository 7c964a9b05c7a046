"""Writes a text as the edits that make it from an earlier one, so that equal lines are stored once.

An edit is a line of its own. ``+TEXT`` adds that line. ``=SKIP COUNT`` moves by SKIP lines in the earlier text,
forwards or backwards, and copies COUNT of them. The first line holds a digest of the result.
"""

from collections.abc import Sequence

from torch_atlas.core.digests import digest


def edits_between(earlier: Sequence[bytes], later: Sequence[bytes]) -> list[bytes]:
    places = {line: place for place, line in enumerate(earlier)}
    edits, read, written = [_header(later)], 0, 0
    while written < len(later):
        line = later[written]
        start = read if read < len(earlier) and earlier[read] == line else places.get(line)
        if start is None:
            edits.append(b"+" + line)
            written += 1
            continue
        most = min(len(earlier) - start, len(later) - written)
        count = next((each for each in range(most) if earlier[start + each] != later[written + each]), most)
        edits.append(b"=%d %d" % (start - read, count))
        read, written = start + count, written + count
    return edits


def edited(earlier: Sequence[bytes], edits: Sequence[bytes]) -> list[bytes]:
    """Apply the edits. Raise ValueError if they are damaged, or were made for another text."""
    later: list[bytes] = []
    read = 0
    for edit in edits[1:]:
        if edit.startswith(b"+"):
            later.append(edit[1:])
        else:
            skip, count = map(int, edit[1:].split())
            later += earlier[read + skip : read + skip + count]
            read += skip + count
    if list(edits[:1]) != [_header(later)]:
        raise ValueError("The edits do not give the text that they were made from.")
    return later


def _header(lines: Sequence[bytes]) -> bytes:
    return b"# Edits to the release before. Their result has the digest " + digest(b"\n".join(lines)).encode()
