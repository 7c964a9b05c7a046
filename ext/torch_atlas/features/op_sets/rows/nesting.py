"""Finds the operators in nested lists and mappings that were written for no tool that we know."""

import re
from collections.abc import Iterator
from dataclasses import replace

from torch_atlas.features.op_sets.rows.dtypes import dtypes_in
from torch_atlas.features.op_sets.rows.names import is_dotted_name, is_name, is_qualified
from torch_atlas.features.op_sets.rows.row import Group, rows_of
from torch_atlas.features.op_sets.rows.source import Source, option, quoted
from torch_atlas.features.op_sets.rows.tables import table_groups
from torch_atlas.features.op_sets.rows.titles import is_dtypes, is_opposite_status, is_status, name_rank
from torch_atlas.features.op_sets.rows.tree import NULL, Items, Node, Pairs, Scalar, fields_of, written
from torch_atlas.features.op_sets.rows.words import Says, answer, says, stance, words

_LIST_KEY = re.compile(r"((root|traced|custom|aten) )?(ops|operators|operations|overloads)|op (set|list)|autograd")
_NAMESPACES = ("aten", "prims", "higher_order", "quantized_decomposed")
_ABOUT_THE_FILE = re.compile(
    r"name|title|backend|device|version|description|_?comment|\$schema|meta(data)?|defaults|(\.|x-).*", re.I
)
_OVERLOAD_NAME = re.compile(r"(Tensor|Scalar)\w*|default|out")


def nested_groups(node: Node, source: Source, under: tuple[str, ...] = ()) -> Iterator[Group]:
    if isinstance(node, Scalar):
        yield _named(node, under)
    elif isinstance(node, Items):
        yield from _list(node, source, under)
    elif key := _name_key(node, source, listed=False):
        yield _record(node, key, under)
    elif source.chose("name", "keys") or not any(_is_section(key, value, source) for key, value in node.pairs):
        yield keyed_rows([pair for pair in node.pairs if not _ABOUT_THE_FILE.fullmatch(pair[0].text)], under)
    else:
        yield from _sections(node, source, under)


def keyed_rows(pairs: list[tuple[Scalar, Node]], under: tuple[str, ...] = ()) -> Group:
    """Of a mapping whose keys are the operators. Where every value is null or empty, it is a plain set."""
    is_set = not any(written(value) for _, value in pairs)
    # YAML's "relu:" is an empty record among records, unless those say which are supported.
    needs_value = any(
        _has_status(value) if isinstance(value, Pairs) else isinstance(value, Scalar) and value.text
        for _, value in pairs
    )
    rows = []
    for key, value in pairs:
        if isinstance(value, Items) and len(value.items) == 1 and isinstance(value.items[0], Pairs):
            value = value.items[0]
        text = written(value)
        if overloads := _by_overload(value):
            rows += keyed_rows(
                [(Scalar(each.line, f"{key.text}.{each.text}"), item) for each, item in overloads], under
            )
        elif isinstance(value, Items) and any(isinstance(each, Pairs) and _has_status(each) for each in value.items):
            rows += keyed_rows([(key, each) for each in value.items], under)
        elif isinstance(value, Pairs):
            rows += rows_of(key.text, key.line, fields_of(value), under)
        elif isinstance(value, Items) and any(map(_OVERLOAD_NAME.fullmatch, text.split(", "))):
            rows += rows_of(key.text, key.line, {"overloads": text}, under)
        else:
            empty = "" if is_set else value.text or NULL * needs_value if isinstance(value, Scalar) else "none"
            rows += rows_of(key.text, key.line, {}, under, text or empty)
    return rows


def _has_status(record: Pairs) -> bool:
    return any(map(is_status, record.keys()))


def _by_overload(node: Node) -> list[tuple[Scalar, Node]]:
    """The pairs of ``{Tensor: true, Scalar: false}``, which may stand under the key ``overloads``."""
    if not isinstance(node, Pairs):
        return []
    if isinstance(inner := node.get("overloads"), Pairs) and not _has_status(node):
        return inner.pairs
    return node.pairs if any(re.fullmatch(r"(Tensor|Scalar)(_\w+)?", key.text) for key, _ in node.pairs) else []


def _named(node: Scalar, under: tuple[str, ...]) -> Group:
    return rows_of(node.text, node.line, {}, under) if node.text not in ("", NULL) else []


def _list(node: Items, source: Source, under: tuple[str, ...]) -> Iterator[Group]:
    lists = [item for item in node.items if isinstance(item, Items)]
    cells = [cell for item in lists for cell in item.items]
    source.check_size(sum(isinstance(cell, Scalar) for cell in cells))
    if len(lists) == len(node.items) and any(isinstance(cell, Scalar) and not is_name(cell.text) for cell in cells):
        grid = [(item.line, list(map(written, item.items))) for item in lists]
        if all(len(item.items) == 2 and is_dotted_name(written(item.items[0])) for item in lists):
            yield keyed_rows([(Scalar(item.line, written(item.items[0])), item.items[1]) for item in lists], under)
        else:
            yield from table_groups(grid, source, under)
        return
    names: Group = []
    records: Group = []
    pairs = []
    for item in node.items:
        if isinstance(item, Scalar):
            names += _named(item, under)
        elif isinstance(item, Pairs) and (key := _name_key(item, source)):
            records += _record(item, key, under)
        elif isinstance(item, Items) or any(_is_section(key, value, source) for key, value in item.pairs):
            yield from nested_groups(item, source, under)
        elif len(item.pairs) <= 1 or all(is_dotted_name(key.text) for key, _ in item.pairs):
            pairs += item.pairs
        else:
            records += _unnamed_record(item, source, under)
    yield from (names, records, keyed_rows(pairs, under))


def _name_key(node: Pairs, source: Source, *, listed: bool = True) -> str:
    """Empty unless it is the record of one operator."""
    texts = {key.text: value.text for key, value in node.pairs if isinstance(value, Scalar) and written(value)}
    if chosen := next((key for key in texts if source.chose("name", key)), ""):
        return chosen
    ranks = {key: rank for key in texts if (rank := name_rank(key)) is not None and not answer(texts[key])}
    if not ranks or any(is_qualified(key.text) for key, _ in node.pairs):
        return ""
    name = min(
        ranks,
        key=lambda key: (not is_qualified(texts[key]) or words(key) not in ("op", "schema", "target"), ranks[key]),
    )
    if is_dotted_name(texts[name]) or words(name) in ("op", "func", "operator"):
        return name
    # Beside a list of operators, a name is that of the backend or of a group.
    lists = [
        (key.text, value) for key, value in node.pairs if key.text != "overloads" and _is_section(key, value, source)
    ]
    return "" if any(_is_known(key) or not listed or is_qualified(written(value)) for key, value in lists) else name


def _record(node: Pairs, key: str, under: tuple[str, ...]) -> Group:
    name = node.get(key) or node
    return rows_of(written(name), name.line, fields_of(node, without=key), under)


def _unnamed_record(node: Pairs, source: Source, under: tuple[str, ...]) -> Group:
    first, value = node.pairs[0]
    if is_name(first.text) and isinstance(value, Scalar) and not written(value):
        # YAML's "- add:" with its fields indented too little.
        return rows_of(first.text, first.line, fields_of(node, without=first.text), under)
    if all(says(written(value)) for key, value in node.pairs) and all(is_name(key.text) for key, _ in node.pairs):
        return keyed_rows(node.pairs, under)
    key = next((key.text for key, value in node.pairs if is_dotted_name(written(value))), first.text)
    doubt = f"no key of its record names the operator; add one, as in {option('name', key)}"
    return [replace(row, doubt=doubt) for row in _record(node, key, under)]


def _is_known(key: str) -> bool:
    """Whether it plainly announces operators. ``full`` and ``logical_not`` are operators themselves."""
    takes_a_side = stance(key) in (Says.YES, Says.NO) and key != "full"
    return takes_a_side or key in _NAMESPACES or _LIST_KEY.fullmatch(words(key)) is not None


def _is_section(key: Scalar, value: Node, source: Source) -> bool:
    """Whether operators stand below a key, which is then no operator itself."""
    if is_dotted_name(key.text) or dtypes_in(written(value) if isinstance(value, Items) else ""):
        return False
    if isinstance(value, Scalar):
        return _is_known(key.text) and all(map(is_dotted_name, value.text.replace(",", " ").split() or [""]))
    if isinstance(value, Items):
        return _is_known(key.text) or any(_is_operator(item, source) for item in value.items)
    if _is_known(key.text):
        return not all(dtypes_in(each.text) or is_status(each.text) for each, _ in value.pairs) or not value.pairs
    return source.choice(key.text) is not None or any(
        is_dotted_name(each.text) or (_is_section(each, below, source) and _is_sure_below(each, below))
        for each, below in value.pairs
    )


def _is_sure_below(key: Scalar, value: Node) -> bool:
    """A record has lists of words too, such as its layouts."""
    return (_is_known(key.text) and key.text != "overloads") or (
        is_qualified(written(value)) and not re.search("decomp|lower|kernel|impl", key.text.lower())
    )


def _is_operator(item: Node, source: Source) -> bool:
    if isinstance(item, Scalar):
        return is_name(item.text) and not _OVERLOAD_NAME.fullmatch(item.text)
    if isinstance(item, Items):
        return any(_is_operator(each, source) for each in item.items)
    return bool(_name_key(item, source)) or any(
        is_dotted_name(key.text) or _is_section(key, value, source) for key, value in item.pairs
    )


def _sections(node: Pairs, source: Source, under: tuple[str, ...]) -> Iterator[Group]:
    if any(is_dotted_name(key.text) for key, _ in node.pairs):
        # Its other keys are operators too, unless they plainly are not.
        sections = [(key, value) for key, value in node.pairs if _is_known(key.text)]
        others = [(key, value) for key, value in node.pairs if not _is_known(key.text)]
        yield keyed_rows([pair for pair in others if not _ABOUT_THE_FILE.fullmatch(pair[0].text)], under)
        shared = {}
    else:
        sections = [(key, value) for key, value in node.pairs if _is_section(key, value, source)]
        keys = {id(key) for key, _ in sections}
        rest = {key.text: written(value) for key, value in node.pairs if id(key) not in keys}
        shared = {key: text for key, text in rest.items() if is_dtypes(key) or _denies(key, text)}
        under = (*under, *(text for key, text in rest.items() if key in ("name", "title", "group", "category")))
        doubt = "it stands beside the lists of operators; move it into one"
        yield [
            replace(row, doubt=doubt, aside=True)
            for row in keyed_rows([(key, value) for key, value in node.pairs if id(key) not in keys], under)
            if row.name not in shared and not _ABOUT_THE_FILE.fullmatch(row.name)
        ]
    unknown = _unknown_keys(sections, source)
    is_chosen = any(source.choice(key.text) and not _is_known(key.text) for key, _ in sections)
    for key, value in sections:
        if key.text in unknown and is_chosen:
            continue
        for rows in nested_groups(value, source, (*under, key.text)):
            if key.text in _NAMESPACES:
                rows = [row if is_qualified(row.name) else replace(row, name=f"{key.text}.{row.name}") for row in rows]
            rows = [replace(row, fields=shared | row.fields) for row in rows] if shared else rows
            if key.text in unknown:
                hints = f"{option('supported', key.text)} or {option('unsupported', key.text)}"
                doubt = f"the key {key.text!r} does not say whether it is supported; add {hints}"
                rows = [replace(row, doubt=doubt, aside=True) for row in rows]
            yield rows


def _denies(key: str, text: str) -> bool:
    return says(text) is (Says.NO if is_status(key) else Says.YES) and (is_status(key) or is_opposite_status(key))


def _unknown_keys(sections: list[tuple[Scalar, Node]], source: Source) -> set[str]:
    """Those whose lists do not count. A list that has none but denials beside it is the op set, whatever its key."""
    unknown = [key for key, _ in sections if source.choice(key.text) is None and not _is_known(key.text)]
    # Rows below a key such as "fallback" are reported for that reason.
    unknown = [key for key in unknown if stance(key.text) is None]
    has_list = any(
        source.choice(key.text) or (_is_known(key.text) and stance(key.text) is not Says.NO) for key, _ in sections
    )
    if source.takes_all or (len(unknown) == 1 and not has_list):
        return set()
    if unknown and not has_list:
        raise source.error(
            unknown[0].line,
            f"it has lists under the keys {quoted(key.text for key in unknown)}, and it is not clear which are "
            "supported. After the op set's name, add #supported:KEY for each that is, or #supported:all. "
            "If the keys are the operators, add #name:keys.",
        )
    return {key.text for key in unknown}
