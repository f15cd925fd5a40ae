"""Word documents, by way of the HTML that their styles describe."""

import re
from io import BytesIO
from zipfile import ZipFile

import mammoth
from selectolax.lexbor import LexborHTMLParser

from knowledge.importing.blocks import Content
from knowledge.importing.readers import html
from knowledge.importing.readers.office import checked_archive

# Each heading moves down a level, to leave the first to the document's title.
STYLES = "\n".join(
    ["p[style-name='Title'] => h1:fresh", "highlight[color='hidden'] => !"]
    + [f"p[style-name='Heading {level}'] => h{level + 1}:fresh" for level in range(1, 6)]
)
HIDDEN = re.compile(rb'<w:vanish(?: w:val="(?:1|true|on)")? ?/>')


def read(data: bytes) -> Content:
    converted = mammoth.convert_to_html(
        _hidden_marked(checked_archive(data)),
        style_map=STYLES,
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    body = LexborHTMLParser(converted.value).body
    return Content(list(html.blocks(body)) if body else [])


def _hidden_marked(file: BytesIO) -> BytesIO:
    """mammoth cannot tell hidden text, but it can leave out what is highlighted."""
    with ZipFile(file) as source, ZipFile(marked := BytesIO(), "w") as copy:
        for name in dict.fromkeys(source.namelist()):
            if name.endswith((".xml", ".rels")):
                copy.writestr(name, HIDDEN.sub(b'<w:highlight w:val="hidden"/>', source.read(name)))
    return marked
