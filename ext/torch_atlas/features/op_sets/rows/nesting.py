"""Holds JSON, YAML and Python values in one shape, and finds the operators in their lists and mappings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, is_qualified
from torch_atlas.features.op_sets.rows.row import OVERLOAD_NAME, Alternative, Group, OpSource, option, rows_of
from torch_atlas.features.op_sets.rows.tables import table_groups
from torch_atlas.features.op_sets.rows.titles import kind_of, name_rank
from torch_atlas.features.op_sets.rows.words import ANSWERS, REFERENCE, Says, dtypes_in, says, stance, words

NULL = "null"
_LIST_KEY = re.compile(r"(\w+ )*(ops|operators|operations)|overloads|op (set|list)|autograd")
_NAMESPACES = ("aten", "prims", "higher_order", "quantized_decomposed")
_GROUP_NAME = re.compile("name|title|group|category")
_METADATA = re.compile(r"(?i)name|title|backend|device|version|description|_?comment|meta(data)?|defaults|[.$].*|x-.*")


@dataclass(frozen=True, slots=True)
class Scalar:
    line: int
    #: As written, so YAML's ``no`` stays a word and its ``2.10`` a version.
    text: str


@dataclass(frozen=True, slots=True)
class Items:
    line: int
    items: list["Node"]


@dataclass(frozen=True, slots=True)
class Pairs:
    line: int
    pairs: list[tuple[Scalar, "Node"]]

    def get(self, key: str) -> "Node | None":
        return next((value for each, value in self.pairs if each.text == key), None)

    def keys(self) -> set[str]:
        return {key.text for key, _ in self.pairs}


Node = Scalar | Items | Pairs


def written(node: Node | None) -> str:
    if node is None or isinstance(node, Scalar):
        return "" if node is None or node.text == NULL else node.text
    if isinstance(node, Items):
        return ("; " if any(isinstance(item, Pairs) for item in node.items) else ", ").join(map(written, node.items))
    return ", ".join(f"{key.text}: {text}" for key, value in node.pairs if (text := written(value)))


def fields_of(record: Pairs, without: str = "") -> dict[str, str]:
    """Return a record's fields as text. Those of a record within it get a title such as ``npu.supported``."""
    fields: dict[str, str] = {}
    for key, value in record.pairs:
        if isinstance(value, Items) and len(value.items) == 1:
            value = value.items[0]
        if isinstance(value, Pairs):
            fields |= {f"{key.text}.{title}": text for title, text in fields_of(value).items()}
        elif key.text != without:
            # A key that is given twice must not hide its first value.
            fields[key.text + " " * (key.text in fields)] = written(value)
    return fields


def nested_groups(node: Node, source: OpSource, under: tuple[str, ...] = ()) -> Iterator[Group]:
    if not isinstance(node, Pairs):
        yield from _list(node.items if isinstance(node, Items) else [node], source, under)
    elif key := _name_key(node, source, listed=False):
        yield _record(node, key, under)
    elif source.chose("name", "keys") or not any(_is_section(key, value, source) for key, value in node.pairs):
        yield keyed_rows([pair for pair in node.pairs if not _METADATA.fullmatch(pair[0].text)], under)
    else:
        yield from sections(node.pairs, source, under)


def keyed_rows(pairs: list[tuple[Scalar, Node]], under: tuple[str, ...] = ()) -> Group:
    """Read a mapping whose keys are the operators. Where every value is null or empty, it is a plain set."""
    is_set = not any(written(value) for _, value in pairs)
    # YAML's "relu:" is an empty record among records, unless those say which are supported.
    needs_value = any(_has_status(value) or (isinstance(value, Scalar) and value.text) for _, value in pairs)
    rows = []
    for key, value in pairs:
        items, text = value.items if isinstance(value, Items) else [], written(value)
        if any(map(_has_status, items)) or (len(items) == 1 and isinstance(items[0], Pairs)):
            rows += keyed_rows([(key, each) for each in items], under)
        elif not isinstance(value, Pairs):
            empty = "" if is_set else value.text or NULL * needs_value if isinstance(value, Scalar) else "none"
            fields = {"overloads": text} if items and any(map(OVERLOAD_NAME.fullmatch, text.split(", "))) else {}
            rows += rows_of(key.text, key.line, fields, under, "" if fields else text or empty)
        elif (isinstance(inner := value.get("overloads"), Pairs) and not _has_status(value)) or any(
            re.fullmatch(r"(Tensor|Scalar)(_\w+)?", each.text) for each, _ in value.pairs
        ):
            overloads = inner.pairs if isinstance(inner, Pairs) else value.pairs
            rows += keyed_rows([(Scalar(each.line, f"{key.text}.{each.text}"), it) for each, it in overloads], under)
        else:
            rows += rows_of(key.text, key.line, fields_of(value), under)
    return rows


def _has_status(node: Node) -> bool:
    return isinstance(node, Pairs) and "status" in map(kind_of, node.keys())


def _list(items: list[Node], source: OpSource, under: tuple[str, ...]) -> Iterator[Group]:
    lists = [item for item in items if isinstance(item, Items)]
    cells = [cell.text for item in lists for cell in item.items if isinstance(cell, Scalar)]
    source.check_size(max(len(cells), len(items)))
    if len(lists) == len(items) and not all(map(is_name, cells)):
        if all(len(item.items) == 2 and is_dotted_name(written(item.items[0])) for item in lists):
            yield keyed_rows([(Scalar(item.line, written(item.items[0])), item.items[1]) for item in lists], under)
        else:
            yield from table_groups([(item.line, list(map(written, item.items))) for item in lists], source, under)
        return
    names = [item for item in items if isinstance(item, Scalar) and written(item)]
    yield [row for name in names for row in rows_of(name.text, name.line, {}, under)]
    records, pairs = [], []
    for item in (item for item in items if not isinstance(item, Scalar)):
        if isinstance(item, Pairs) and (key := _name_key(item, source)):
            records += _record(item, key, under)
        elif isinstance(item, Items) or any(_is_section(key, value, source) for key, value in item.pairs):
            yield from nested_groups(item, source, (*under, ""))
        elif len(item.pairs) <= 1 or all(is_dotted_name(key.text) or says(written(it)) for key, it in item.pairs):
            pairs += item.pairs
        elif not written(item.pairs[0][1]):
            # This is YAML's "- add:" with its fields indented too little.
            records += rows_of(item.pairs[0][0].text, item.line, fields_of(item, item.pairs[0][0].text), under)
        else:
            key = next((key for key, value in item.pairs if is_dotted_name(written(value))), item.pairs[0][0]).text
            doubt = f"no key of its record names the operator; add one, as in {option('name', key)}"
            records += (replace(row, doubt=doubt) for row in _record(item, key, under))
    yield from (records, keyed_rows(pairs, under))


def _name_key(node: Pairs, source: OpSource, *, listed: bool = True) -> str:
    """Return the key of the operator's name, if this is the record of one operator."""
    texts = {key.text: value.text for key, value in node.pairs if isinstance(value, Scalar) and written(value)}
    if chosen := next((key for key in texts if source.chose("name", key)), ""):
        return chosen
    ranks = {key: rank for key in texts if (rank := name_rank(key)) is not None and texts[key].lower() not in ANSWERS}
    if not ranks or any(map(is_qualified, node.keys())):
        return ""
    qualified = [key for key in ranks if key in ("op", "schema", "target") and is_qualified(texts[key])]
    name = min(qualified or ranks, key=ranks.__getitem__)
    # Beside a list of operators, a name is that of the backend or of a group.
    is_sure = is_dotted_name(texts[name]) or words(name) in ("op", "func", "operator")
    return name * (is_sure or not any(_is_section(*pair, source, surely=listed) for pair in node.pairs))


def _record(node: Pairs, key: str, under: tuple[str, ...]) -> Group:
    name = node.get(key) or node
    return rows_of(written(name), name.line, fields_of(node, without=key), under)


def _is_known(key: str) -> bool:
    """Tell whether a key plainly announces operators. ``full`` and ``native_norm`` are operators themselves."""
    takes_a_side = stance(key) in (Says.YES, Says.NO) and not re.search("^_|^native_|^full|full$|[.:]", key)
    return takes_a_side or key in _NAMESPACES or _LIST_KEY.fullmatch(words(key)) is not None


def _is_section(key: Scalar, value: Node, source: OpSource, *, surely: bool = False) -> bool:
    """Tell whether operators stand below a key. ``surely`` is for a record, which has lists of other words too."""
    text, is_known = written(value), _is_known(key.text) and not (surely and key.text == "overloads")
    if is_dotted_name(key.text) or (isinstance(value, Items) and dtypes_in(text)):
        return False
    is_about_one = re.search("(?i)decomp|lower|kernel|impl|overload", key.text)
    if surely and not is_known and (is_about_one or not is_qualified(text)):
        return False
    if isinstance(value, Scalar):
        return is_known and all(map(is_dotted_name, text.replace(",", " ").split() or [""]))
    if isinstance(value, Items):
        return is_known or any(_is_operator(item, source) for item in value.items)
    if is_known:
        return not value.pairs or not {*map(kind_of, value.keys())} <= {"tick", "status"}
    below = (is_dotted_name(each.text) or _is_section(each, it, source, surely=True) for each, it in value.pairs)
    return any(below) or source.choice(key.text) is not None


def _is_operator(item: Node, source: OpSource) -> bool:
    if isinstance(item, Scalar):
        return is_name(item.text) and not (OVERLOAD_NAME.fullmatch(item.text) or REFERENCE.fullmatch(item.text))
    if isinstance(item, Items):
        return any(_is_operator(each, source) for each in item.items)
    has_operators = any(is_dotted_name(key.text) or _is_section(key, value, source) for key, value in item.pairs)
    return has_operators or bool(_name_key(item, source))


def sections(pairs: list[tuple[Scalar, Node]], source: OpSource, under: tuple[str, ...] = ()) -> Iterator[Group]:
    """Read a mapping that has lists of operators below some of its keys."""
    # Beside a dotted name, the other keys are operators too, unless they plainly are not.
    has_names = any(is_dotted_name(key.text) for key, _ in pairs)
    lists = {id(key) for key, it in pairs if (_is_known(key.text) if has_names else _is_section(key, it, source))}
    rest = {key.text: written(value) for key, value in pairs if id(key) not in lists and not has_names}
    names = [Alternative(rest.pop(key)) for key in list(rest) if _GROUP_NAME.fullmatch(key)]
    # What a group within the file says beside its list, it says of each operator in that list.
    shared = {key: text for key, text in rest.items() if under or kind_of(key) in ("status", "opposite", "dtypes")}
    others = [(key, it) for key, it in pairs if not (id(key) in lists or _METADATA.fullmatch(key.text))]
    rows = keyed_rows([pair for pair in others if pair[0].text not in shared], under)
    doubt = "it stands beside the lists of operators; move it into one"
    yield rows if has_names else [replace(row, doubt=doubt, aside=True) for row in rows]
    for key, value in (pair for pair in pairs if id(pair[0]) in lists):
        for rows in nested_groups(value, source, (*under, *names, Alternative(key.text))):
            if key.text in _NAMESPACES:
                rows = [row if is_qualified(row.name) else replace(row, name=f"{key.text}.{row.name}") for row in rows]
            yield [replace(row, fields=shared | row.fields) for row in rows] if shared else rows
