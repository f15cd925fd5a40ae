"""Word documents, by way of the HTML that their styles describe."""

import mammoth
from selectolax.lexbor import LexborHTMLParser

from knowledge.importing.blocks import Content
from knowledge.importing.readers import html
from knowledge.importing.readers.office import checked_archive

# Each heading moves down a level, to leave the first to the document's title.
STYLES = "\n".join(
    ["p[style-name='Title'] => h1:fresh"]
    + [f"p[style-name='Heading {level}'] => h{level + 1}:fresh" for level in range(1, 6)]
)


def read(data: bytes) -> Content:
    converted = mammoth.convert_to_html(
        checked_archive(data),
        style_map=STYLES,
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    body = LexborHTMLParser(converted.value).body
    return Content(list(html.blocks(body)) if body else [])
