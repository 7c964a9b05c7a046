"""Reads op-set files as people save them: plain text, CSV, JSON, and the YAML of PyTorch's code generators."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from torch_atlas.core import limits
from torch_atlas.core.errors import AtlasError
from torch_atlas.core.files import read_within
from torch_atlas.features.op_sets.records import OpSetEntry

_NAME_KEYS = ("op", "func", "operator", "overload", "name", "op_name", "operator_name", "schema", "target")
_LIST_KEYS = ("supported", "autograd", "full_codegen", "ops", "operators", "overloads", "native", "root_operators")
#: These mark a file that is written for a code generator, to which "add" means one overload.
_GENERATOR_KEYS = ("func", "kernels", "dispatch", "backend", "cpp_namespace", "full_codegen")
_QUALIFIED = re.compile(r"\w::\w|\b(aten|prims)\.\w", re.IGNORECASE)
_BARE = re.compile(r"[a-z_]\w*(\.\w+)*")
_COMMENT = re.compile(r"(^|[ \t])(#|//).*", re.MULTILINE)
#: A comment, a Markdown fence, or the line in which Excel names the separator.
_NO_ROW = re.compile(r"#.|```|sep=.?$")
#: The commas of a schema separate nothing.
_SIGNATURE = re.compile(r"(?<=\w)\(.{0,2000}\) *->.*")
_NO = {"no", "n", "false", "0", "unsupported", "not supported", "✗", "❌"}
_YES = {"yes", "y", "true", "1", "x", "supported", "implemented", "✓", "✔", "✅"}
_SUPPORT_HEADINGS = ("supported", "support", "implemented")


def read_op_set_file(path: Path) -> tuple[OpSetEntry, ...]:
    return parse_op_set(read_within(path, limits.OP_SET_FILE_BYTES, "op set", "Check the path."), str(path))


def parse_op_set(data: bytes, origin: str) -> tuple[OpSetEntry, ...]:
    text = _decode(data, origin)
    suffix = Path(origin).suffix.lower()
    if suffix == ".json":
        _check_json(text, origin)
        entries = list(_structured(text.replace("\t", " "), origin))
    elif suffix in (".yaml", ".yml"):
        entries = list(_structured(text, origin))
    else:
        entries = list(_tabular(text, origin, spreadsheet=suffix in (".csv", ".tsv")))
    if len(entries) > limits.REGISTRY_ENTRIES:
        raise AtlasError(f"{origin} is over the limit of {limits.REGISTRY_ENTRIES:,} entries. Split it.")
    if not entries:
        raise AtlasError(f"{origin}:1: it lists no operator. Write one name on each line, such as aten.add.Tensor.")
    return tuple(entries)


def _decode(data: bytes, origin: str) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:
        # Spreadsheets on Windows save in the system's code page. Operator names are ASCII in all of them.
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise AtlasError(f"{origin}:1: it is not a text file. Save it as plain text, CSV, JSON or YAML.")
    return re.sub(r"\r\n?", "\n", text).replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "")


def _check_json(text: str, origin: str) -> None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise AtlasError(f"{origin}:{error.lineno}: it is not valid JSON ({error.msg}). Correct that line.") from None
    except (RecursionError, ValueError):
        raise _too_deep(origin, 1) from None


def _too_deep(origin: str, line: int) -> AtlasError:
    return AtlasError(f"{origin}:{line}: it is nested past the limit of {limits.OP_SET_DEPTH} levels. Flatten it.")


def _structured(text: str, origin: str) -> Iterator[OpSetEntry]:
    """YAML's nodes know their lines, and JSON is YAML."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.OP_SET_DEPTH:
                raise _too_deep(origin, event.start_mark.line + 1 if event.start_mark else 1)
        documents = list(yaml.compose_all(text, loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise AtlasError(
            f"{origin}:{mark.line + 1 if mark else 1}: it cannot be read ({problem}). Correct that line."
        ) from None
    seen: set[int] = set()
    for document in documents:
        yield from _entries_in(document, seen)


def _entries_in(node: yaml.Node, seen: set[int], *, listed: bool = False, exact: bool = False) -> Iterator[OpSetEntry]:
    # An alias repeats a node, perhaps without end.
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        if node.value.strip() and (node.style or node.value not in ("null", "~")):
            yield OpSetEntry(node.value.strip(), node.start_mark.line + 1, exact)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _entries_in(item, seen, listed=True, exact=exact)
    else:
        pairs = {str(key.value).strip().lower(): value for key, value in node.value}
        lists = [pairs[key] for key in _LIST_KEYS if key in pairs and not isinstance(pairs[key], yaml.ScalarNode)]
        name = next((pairs[key] for key in _NAME_KEYS if key in pairs), None)
        if name is not None and (listed or not lists):
            flags = (pairs[key].value for key in _SUPPORT_HEADINGS if isinstance(pairs.get(key), yaml.ScalarNode))
            support = next(flags, "yes")
            for entry in _entries_in(name, seen, exact=not pairs.keys().isdisjoint(_GENERATOR_KEYS)):
                yield from _if_supported(entry, support)
        elif lists:
            for each in lists:
                yield from _entries_in(each, seen, exact=not pairs.keys().isdisjoint(_GENERATOR_KEYS))
        else:
            for key, value in node.value:
                if not (isinstance(value, yaml.ScalarNode) and value.value.lower() == "false"):
                    yield from _entries_in(key, seen)


def _tabular(text: str, origin: str, *, spreadsheet: bool) -> Iterator[OpSetEntry]:
    rows = _rows(text if spreadsheet else _SIGNATURE.sub("()", _COMMENT.sub("", text)), origin)
    heading = next((index for index, (_, cells) in enumerate(rows[:5]) if _heading_column(cells) is not None), None)
    titles = [cell.lower() for cell in rows[heading][1]] if heading is not None else []
    if heading is not None:
        # What stands above the heading is a title, unless it names an operator.
        rows = [row for row in rows[:heading] if _QUALIFIED.match(row[1][0])] + rows[heading + 1 :]
    column = _heading_column(titles) if titles else _likeliest_column([cells for _, cells in rows])
    for number, cells in rows:
        own = cells[column] if column is not None and column < len(cells) else ""
        # With no heading, a row may be a list of names.
        names = [cell for cell in cells if cell == own or not (titles or (spreadsheet and not _QUALIFIED.search(cell)))]
        support = next((cell for title, cell in zip(titles, cells, strict=False) if title in _SUPPORT_HEADINGS), "yes")
        for name in dict.fromkeys(filter(None, names if any(names) else [" ".join(cells).strip()])):
            yield from _if_supported(OpSetEntry(name, number), support)


def _if_supported(entry: OpSetEntry, support: str) -> Iterator[OpSetEntry]:
    if support.strip().lower() in _YES:
        yield entry
    elif support.strip().lower() not in _NO:
        # No operator has such a name, so the reader sees it among the entries that were not recognised.
        yield OpSetEntry(f"{support!r} is neither yes nor no, for {entry.text}", entry.line)


def _rows(text: str, origin: str) -> list[tuple[int, list[str]]]:
    """The cells of each row that has any, with the number of its line."""
    lines = text.split("\n")
    separator = max("\t;,|", key=lambda candidate: sum(candidate in line for line in lines))
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise AtlasError(
            f"{origin}:{reader.line_num}: it cannot be read as a table ({error}). Save it as CSV again."
        ) from None
    return [(number, cells) for number, cells in rows if any(cells) and not _NO_ROW.match(cells[0])]


def _heading_column(cells: list[str]) -> int | None:
    titles = [re.sub(r"^aten[ _]|s$", "", cell.lower()).replace(" ", "_") for cell in cells]
    return next((titles.index(key) for key in _NAME_KEYS if key in titles), None)


def _likeliest_column(rows: list[list[str]]) -> int:
    def score(column: int) -> tuple[int, int]:
        cells = [row[column] for row in rows if column < len(row)]
        return sum(bool(_QUALIFIED.search(cell)) for cell in cells), len({c for c in cells if _BARE.fullmatch(c)})

    return max(range(min(max(map(len, rows), default=1), 50)), key=score)
