"""Puts the files that a document includes in their places, before it is parsed."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from torch_atlas.core import limits
from torch_atlas.core.files import read_within
from torch_atlas.features.op_sets.rows.row import OpSource, option

_DIRECTIVE = re.compile(r"( *)(?:\.\. +|```+\{)(include|literalinclude|csv-table)(?:::|\}) *(.*)", re.I)
_SNIPPET = re.compile(r"""( *)(?:-+8<-+|\{[%!] *(?:include\S*)?|\{\{ *read_\w+\() *["']?([^"'\s!]+\.[^"'\s!]+).*""")
#: In reST, what is indented below one of these is code or a comment.
_OPENS_LITERAL = re.compile(r" *(?:\.\. +(?:code|code-block|sourcecode)::.*|\.\.(?: (?!.*::).*)?|(?!\.\. )\S.*::)")
_OPTION = re.compile(r" *:([\w-]+): *(.*)")


def with_includes(text: str, source: OpSource) -> str:
    """Return the whole text. The source learns on which line of its own file each line stands, or is included."""
    lines = list(_lines(text, [Path(source.origin)], source, []))
    source.lines = [number for number, _ in lines]
    return "\n".join(line for _, line in lines)


def _lines(text: str, chain: list[Path], source: OpSource, sizes: list[int], at: int = 0) -> Iterator[tuple[int, str]]:
    source.check_size(text.count("\n"), limits.OP_SET_DOCUMENT_CELLS, "lines and cells")
    lines, index, literal = text.split("\n"), 0, None
    while index < len(lines):
        line, index = lines[index].expandtabs(), index + 1
        number, depth = at or index, len(line) - len(line.lstrip())
        if line.strip() and (literal is None or depth <= literal):
            literal = depth if chain[0].suffix.lower() == ".rst" and _OPENS_LITERAL.fullmatch(line.rstrip()) else None
        found = None if literal is not None else _DIRECTIVE.fullmatch(line) or _SNIPPET.fullmatch(line)
        below = [*takewhile(bool, map(_OPTION.fullmatch, lines[index : index + 30]))] if found else []
        options = {each[1]: each[2].strip() for each in below if each}
        kind = found[2].lower() if found and found.re is _DIRECTIVE else "include"
        name = options.get("file", options.get("url")) if kind == "csv-table" else found and found.groups()[-1].strip()
        if not found or not name or (kind == "csv-table" and "```" in line):
            yield number, lines[index - 1]
            continue
        index += len(below) + ("```" in line)
        # The files in angle brackets are docutils' own, and define only symbols.
        if name.startswith("<") or source.chose("ignore", name):
            continue
        path, content = _included(name, options, chain, source, sizes, number)
        if kind == "csv-table":
            kept = [f"   :{key}: {value}" for key, value in options.items() if key not in ("file", "encoding")]
            body = [line.strip(), *kept, "", *(f"   {each}" for each in content.split("\n"))]
        elif kind == "literalinclude" or options.keys() & {"literal", "code"}:
            body = ["" if "```" in line else "::", "", *(f"    {each}" for each in content.split("\n"))]
        else:
            body = [each for _, each in _lines(content, [*chain, path], source, sizes, number)]
        yield from ((number, found[1] + each) for each in (*body, ""))


def _included(
    name: str, options: dict[str, str], chain: list[Path], source: OpSource, sizes: list[int], line: int
) -> tuple[Path, str]:
    # Sphinx and MkDocs find some paths from the root of the documentation, which is a folder above the document.
    roots = chain[0].absolute().parents[: None if name.startswith("/") or chain[0].suffix != ".rst" else 1]
    paths = [folder / name.lstrip("/") for folder in (chain[-1].parent, *roots)]
    cure = f"Correct that, or add {option('ignore', name)} after the op set's name if it lists no operator."
    if not (path := next(filter(os.path.isfile, paths), None)):
        raise source.error(line, f"it includes {name}, which is no file on this disk. {cure}")
    if any(path.resolve() == each.resolve() for each in chain):
        raise source.error(line, f"{' includes '.join(each.name for each in (*chain, path))}, without end. {cure}")
    data = read_within(path, limits.OP_SET_FILE_BYTES, "included file", cure)
    sizes.append(len(data))
    source.check_size(len(sizes), limits.OP_SET_INCLUDES, "included files")
    source.check_size(sum(sizes), limits.OP_SET_FILE_BYTES, "bytes of included files")
    bounds = [options.get(key, "") for key in ("start-line", "end-line")]
    are_numbers = all(re.fullmatch(r"(-?\d{1,9})?", each) for each in bounds)
    if options.keys() & {"lines", "pyobject", "start-at", "end-at", "parser"} or not are_numbers:
        raise source.error(line, f"we cannot tell which part of {name} it includes. Give that part a file of its own.")
    text = "\n".join(source.text_of(data).split("\n")[slice(*(int(each) if each else None for each in bounds))])
    for key, side in ("start-after", 2), ("end-before", 0):
        if (marker := options.get(key)) and marker not in text:
            raise source.error(line, f"{name} does not have the text {marker!r} of :{key}:. {cure}")
        text = text.partition(marker)[side] if marker else text
    return path, text
