"""Reads JSON and YAML. Both are composed as YAML, whose nodes know their lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import yaml

from torch_atlas.core import limits
from torch_atlas.features.op_sets.readers.generators import tree_groups
from torch_atlas.features.op_sets.rows.nesting import NULL, Items, Node, Pairs, Scalar, written
from torch_atlas.features.op_sets.rows.row import Group, OpSource
from torch_atlas.features.op_sets.rows.words import Says, in_prose, stance

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read(text: str, source: OpSource) -> Iterator[Group]:
    try:
        text = _json_as_yaml(text) if source.is_json else text
        depth = 0
        # The composer is written in C, where deep nesting would crash it.
        for count, event in enumerate(yaml.parse(text, _LOADER)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            source.check_depth(depth, event.start_mark.line + 1 if event.start_mark else 1)
            source.check_size(count // 2, limits.OP_SET_VALUES, "values")
        converter = _Converter(source)
        documents = [converter.node(document, ()) for document in yaml.compose_all(text, _LOADER)]
    except json.JSONDecodeError as error:
        raise source.error(error.lineno, f"it is not valid JSON ({error.msg}). Correct that line.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        cure = "Indent with spaces, not tabs." if re.search(r"(?m)^ *\t", text) else "Correct that line."
        raise source.error(mark.line + 1 if mark else 1, f"it cannot be read ({problem}). {cure}") from None
    notes = {} if source.is_json else dict(_warnings_in_comments(text))
    is_one_record_each = len(documents) > 1 and all(isinstance(each, Pairs) and each.get("op") for each in documents)
    for document in [Items(1, documents)] if is_one_record_each else documents:
        for rows in tree_groups(document, source):
            yield [replace(row, fields=row.fields | notes[row.line]) if row.line in notes else row for row in rows]


def _json_as_yaml(text: str) -> str:
    """Check the JSON, and respell what YAML would refuse: tabs, escaped emoji, and a line end after a key."""
    json.loads(text, parse_int=str)

    def respelled(found: re.Match[str]) -> str:
        string = json.dumps(json.loads(found[1]).encode(errors="replace").decode(), ensure_ascii=False)
        string = re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda each: f"\\u{ord(each[0]):04x}", string)
        return f"{string}: {found[2][:-1]}" if found[2] else string

    return re.sub(r'("(?:[^"\\]|\\.)*+")(\s*:)?', respelled, text).replace("\t", " ")


def _warnings_in_comments(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each line beside or below a comment such as "# not supported", which YAML itself would ignore."""
    above = ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = (part.strip() for part in f" {line}".partition(" #"))
        if not code:
            is_heading = re.fullmatch(r"[A-Za-z ]+:?", comment) and len(comment.split()) < 5
            above = comment if is_heading and (in_prose(comment) or stance(comment) is Says.NO) else ""
        elif above or in_prose(comment):
            yield number, {"comment": above or comment}


class _Converter:
    """Turns YAML's nodes into ours, and counts as it goes, since a few aliases can stand for millions of values."""

    def __init__(self, source: OpSource) -> None:
        self._source, self._values, self._characters = source, 0, 0

    def node(self, node: yaml.Node, above: tuple[yaml.Node, ...]) -> Node:
        line, text = node.start_mark.line + 1, node.value if isinstance(node, yaml.ScalarNode) else ""
        self._values, self._characters = self._values + 1, self._characters + len(text)
        self._source.check_size(self._values, limits.OP_SET_VALUES, "values, with its aliases written out")
        self._source.check_size(self._characters, limits.OP_SET_FILE_BYTES, "characters, with its aliases written out")
        self._source.check_depth(len(above), line)
        if isinstance(node, yaml.ScalarNode) or node in above:
            text = f"{text} ({node.tag})" if node.tag.startswith("!") and len(node.tag) > 1 else text
            return Scalar(line, NULL if text and node.tag.endswith(":null") else text.strip())
        if isinstance(node, yaml.SequenceNode):
            return Items(line, [self.node(item, (*above, node)) for item in node.value])
        pairs, inherited = [], []
        for key, item in node.value:
            value = self.node(item, (*above, node))
            if key.tag.endswith(":merge"):
                merged = value.items if isinstance(value, Items) else [value]
                inherited += [pair for each in merged if isinstance(each, Pairs) for pair in each.pairs]
            else:
                pairs.append((Scalar(key.start_mark.line + 1, written(self.node(key, (*above, node)))), value))
        own = {key.text for key, _ in pairs}
        kept = {key.text: (key, value) for key, value in reversed(inherited) if key.text not in own}
        return Pairs(line, [*pairs, *kept.values()])
