"""YAML, with its aliases and merge keys."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from torch_atlas.core import limits
from torch_atlas.features.op_sets.readers.schemes import tree_groups
from torch_atlas.features.op_sets.rows.row import Group
from torch_atlas.features.op_sets.rows.source import Source
from torch_atlas.features.op_sets.rows.tree import NULL, Items, Node, Pairs, Scalar, written
from torch_atlas.features.op_sets.rows.words import Says, statement

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read(text: str, source: Source) -> Iterator[Group]:
    try:
        _check_limits(text, source)
        documents = [_Converter().node(document) for document in yaml.compose_all(text, _LOADER)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise source.error(mark.line + 1 if mark else 1, f"it cannot be read ({problem}). Correct that line.") from None
    comments = ((number, line.partition(" #")[2].strip()) for number, line in enumerate(text.split("\n"), 1))
    # To YAML, "- mul  # not supported" is just mul, but not to the person who wrote it.
    denials = {number: {"comment": each} for number, each in comments if each and statement(each) is Says.NO}
    is_one_record_each = len(documents) > 1 and all(isinstance(each, Pairs) and each.get("op") for each in documents)
    for document in [Items(1, documents)] if is_one_record_each else documents:
        for rows in tree_groups(document, source):
            yield [replace(row, fields=row.fields | denials[row.line]) if row.line in denials else row for row in rows]


@dataclass
class _Extent:
    """Of a value with its aliases written out."""

    values: int = 1
    characters: int = 0
    depth: int = 0
    children: int = 0


def _check_limits(text: str, source: Source) -> None:
    """From the parser's events, before anything is built: a few aliases can stand for millions of values."""
    anchors: dict[str, _Extent] = {}
    opened: list[tuple[yaml.CollectionStartEvent, _Extent]] = []
    total = _Extent()
    for event in yaml.parse(text, _LOADER):
        added = None
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event, _Extent(depth=1)))
            anchors.pop(event.anchor or "", None)
            ended = _Extent()
        elif isinstance(event, yaml.CollectionEndEvent):
            start, ended = opened.pop()
            anchors[start.anchor or ""] = ended
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor or ""] = added = ended = _Extent(characters=len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            added = ended = anchors.get(event.anchor or "", _Extent())
        else:
            continue
        if len(opened) + ended.depth > limits.OP_SET_DEPTH:
            raise source.too_deep(event.start_mark.line + 1 if event.start_mark else 1)
        if added:
            total.values += added.values
            total.characters += added.characters
            source.check_size(total.values, limits.OP_SET_VALUES, "values, with its aliases written out")
            source.check_size(total.characters, limits.OP_SET_FILE_BYTES, "characters, with its aliases written out")
        if opened and not isinstance(event, yaml.CollectionStartEvent):
            start, parent = opened[-1]
            parent.values += ended.values
            parent.characters += ended.characters
            parent.depth = max(parent.depth, ended.depth + 1)
            parent.children += 1
            source.check_size(parent.children // (2 if isinstance(start, yaml.MappingStartEvent) else 1))


class _Converter:
    def __init__(self) -> None:
        self._merger = yaml.constructor.SafeConstructor()
        self._done: dict[int, Node] = {}

    def node(self, node: yaml.Node) -> Node:
        line = node.start_mark.line + 1
        if isinstance(node, yaml.ScalarNode):
            return Scalar(line, NULL if node.value and node.tag.endswith(":null") else node.value.strip())
        if id(node) not in self._done:
            # What holds an alias of itself has nothing more to say there.
            self._done[id(node)] = Scalar(line, "")
            self._done[id(node)] = (
                self._pairs(node) if isinstance(node, yaml.MappingNode) else Items(line, [*map(self.node, node.value)])
            )
        return self._done[id(node)]

    def _pairs(self, node: yaml.MappingNode) -> Pairs:
        own = sum(not key.tag.endswith(":merge") for key, _ in node.value)
        for key, value in node.value:
            if key.tag.endswith(":merge"):
                # Merging changes the mappings that it draws on, so they are read first.
                self.node(value)
        self._merger.flatten_mapping(node)
        pairs = [
            (Scalar(key.start_mark.line + 1, written(self.node(key))), self.node(item)) for key, item in node.value
        ]
        inherited = {key.text: (key, value) for key, value in pairs[: len(pairs) - own]}
        for key, _ in (pairs := pairs[len(pairs) - own :]):
            inherited.pop(key.text, None)
        return Pairs(node.start_mark.line + 1, [*pairs, *inherited.values()])
