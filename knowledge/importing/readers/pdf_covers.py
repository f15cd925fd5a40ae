"""The words of a PDF's page that a picture or a shape is painted over."""

from collections.abc import Iterator
from ctypes import c_int

import numpy as np
from pypdfium2 import PdfObject, PdfPage, PdfPosConv, raw

from knowledge.importing.readers.pdf_lines import Word

SIDE = 1200  # pixels
THINNEST = 4  # points: anything thinner is a rule
TEXT, IMAGE, PATH = raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH

Box = tuple[float, float, float, float]  # left, top, right, bottom


def covered(page: PdfPage, words: list[Word]) -> set[Word]:
    """The page is drawn with and without the text beneath, since a cover may be transparent.

    That leaves `page` without this text, though not its file.
    """
    drawn = [*page.get_objects([TEXT, IMAGE, PATH])]
    first = next((n for n, each in enumerate(drawn) if each.type == TEXT), len(drawn))
    if not any(map(_is_solid, drawn[first:])):
        return set()
    place = PdfPosConv(page, (0, 0, *map(round, page.get_size()), 0))
    texts = {n: _box(each, place) for n, each in enumerate(drawn) if each.type == TEXT}
    modes = (raw.FPDFTextObj_GetTextRenderMode(drawn[n]) for n in texts)
    scanned = raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes  # Its text only spells out its pictures.
    order, (left, top, right, bottom) = np.array([*texts]), np.array([*texts.values()]).T
    middle, beneath = (top + bottom) / 2, np.zeros(len(order), bool)
    for n, each in enumerate(drawn[first:], first):
        if _is_solid(each) and not (scanned and each.type == IMAGE):
            x, y, far, low = _box(each, place)
            if min(far - x, low - y) > THINNEST:
                beneath |= (order < n) & (x < right) & (left < far) & (y < middle) & (middle < low)
    if not beneath.any():
        return set()
    under = {n: texts.pop(n) for n in order[beneath].tolist()}
    textpage, scale = page.get_textpage(), SIDE / max(page.get_size())
    for n in texts:
        drawn[n].textpage = textpage
    on_top = {n: drawn[n].extract() for n in texts}
    before = _drawing(page, scale)
    for n in under:
        raw.FPDFTextObj_SetTextRenderMode(drawn[n], raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    seen = abs(before - _drawing(page, scale)) > 20

    def is_covered(word: Word) -> bool:
        inset = (word.right - word.left) / 8
        rows = slice(max(round(word.top * scale), 0), round(word.bottom * scale))
        columns = slice(
            max(round((word.left + inset) * scale), 0), round((word.right - inset) * scale) + 1
        )
        if seen[rows, columns].any() or not [*_at(word, under)]:
            return False
        return word.text not in "".join(on_top[n] for n in _at(word, texts))

    return set(filter(is_covered, words))


def _is_solid(drawn: PdfObject) -> bool:
    if drawn.type != PATH:
        return bool(drawn.type == IMAGE)
    raw.FPDFPath_GetDrawMode(drawn, fill := c_int(), c_int())
    return bool(fill.value)


def _box(drawn: PdfObject, place: PdfPosConv) -> Box:
    bounds = drawn.get_bounds()
    while drawn := drawn.container:
        bounds = drawn.get_matrix().on_rect(*bounds)
    (x, y), (far, low) = place.to_bitmap(*bounds[:2]), place.to_bitmap(*bounds[2:])
    return min(x, far), min(y, low), max(x, far), max(y, low)


def _at(word: Word, boxes: dict[int, Box]) -> Iterator[int]:
    for n, (left, top, right, bottom) in boxes.items():
        if left < word.right and word.left < right and word.top < (top + bottom) / 2 < word.bottom:
            yield n


def _drawing(page: PdfPage, scale: float) -> np.ndarray:
    return np.array(page.render(scale=scale, grayscale=True).to_pil().convert("L"), np.int16)
