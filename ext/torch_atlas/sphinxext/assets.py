"""Our styles and scripts. A page loads one file of each, since every tag is repeated on thousands of pages."""

from pathlib import Path

import msgspec

from torch_atlas.core.spellings import RULES

STYLES = "page.css"
_FILTERS = ("spellings.js", "table-query.js", "table-rows.js", "table-filters.js")


def script_name(*, with_filters: bool) -> str:
    return "page-with-filters.js" if with_filters else "page.js"


def assets(*, with_lookup: bool) -> dict[str, bytes]:
    """Return each file by its name. The parts are there too, as some are loaded alone when a reader needs them."""
    parts = {path.name: path.read_bytes() for path in (Path(__file__).parent / "static").iterdir()}
    parts["spellings.js"] = b"atlasTables.spellings=%s;\n" % msgspec.json.encode(RULES)
    # The tables are ready before folds.js scrolls them back to where the reader was.
    after_tables = ["passages.js", "folds.js", *["lookup.js"] * with_lookup]
    bundles = {
        STYLES: ["atlas.css", "cards.css", *["lookup.css"] * with_lookup],
        script_name(with_filters=False): ["tables.js", *after_tables],
        script_name(with_filters=True): ["tables.js", *_FILTERS, *after_tables],
    }
    return parts | {name: b"".join(parts[each] for each in listed) for name, listed in bundles.items()}
