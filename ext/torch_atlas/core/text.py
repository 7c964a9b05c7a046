"""Turns the bytes of a user's file into text."""

#: Left to choose among all encodings, a detector takes a short list of names for Cyrillic or Chinese.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decoded(data: bytes) -> str:
    # Imported here to keep it out of the start-up of commands that read no file.
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    # It names no encoding for what is not text, which the caller's parser then refuses in its own words.
    return data.decode(found["encoding"] or "utf-8", errors="replace")
