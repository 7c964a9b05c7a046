"""JSON, YAML and Python values in one shape, which keeps lines and repeated keys."""

from dataclasses import dataclass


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

NULL = "null"


def written(node: Node | None) -> str:
    if node is None or isinstance(node, Scalar):
        return "" if node is None or node.text == NULL else node.text
    if isinstance(node, Items):
        return ("; " if any(isinstance(item, Pairs) for item in node.items) else ", ").join(map(written, node.items))
    return ", ".join(f"{key.text}: {text}" for key, value in node.pairs if (text := written(value)))


def fields_of(record: Pairs, without: str = "") -> dict[str, str]:
    """Those of a record within the record get a title such as ``npu.supported``."""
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
