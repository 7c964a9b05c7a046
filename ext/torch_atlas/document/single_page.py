"""This renders blocks as one HTML file that needs no other, and runs no script."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from torch_atlas.document.elements import Block
from torch_atlas.document.html import HtmlRenderer

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; overflow-wrap: anywhere }
.rubric { font-size: 1.25rem; font-weight: 600; margin: 1.5rem 0 .5rem }
code { font-size: .9em; overflow-wrap: anywhere }
pre { background: #8881; padding: .75rem; overflow-x: auto }
li { margin: .25rem 0 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .25rem 1rem }
dt { font-weight: 600 }
dd { margin: 0 }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid #8884; padding: .25rem .75rem .25rem 0; text-align: left; vertical-align: top }
tbody th { font-weight: normal }
summary { cursor: pointer }
[data-mark] { border: 1px dashed #888; border-radius: .3em; padding: 0 .35em; white-space: nowrap }
[data-mark$=g] { border: 1px solid #2a4 }
[data-mark$=b] { border: 1px solid #d33 }
[data-mark=og] { background: #2a43 }
[data-mark=ob] { background: #d333 }
.atlas-note { font-size: .875rem; margin-top: 2rem }
"""


class _NoSite:
    def url(self, key: str, anchor: str) -> None:
        return None

    def site_file_url(self, path: str) -> None:
        return None

    def publish(self, path: str, content: bytes) -> str:
        return f"data:application/octet-stream;base64,{b64encode(content).decode()}"


def html_page(title: str, blocks: Iterable[Block], comment: str) -> str:
    head = f'<meta charset="utf-8">\n<meta name="viewport" content="width=device-width">\n<style>{_STYLE}</style>'
    return (
        f'<!doctype html>\n{comment}\n<html lang="en">\n{head}\n<title>{escape(title)}</title>\n'
        f"<main>\n<h1>{escape(title)}</h1>\n{HtmlRenderer(_NoSite()).blocks(blocks)}\n</main>\n</html>\n"
    )
