"""The visible words of a page of liteparse's, mended where it misreads them."""

import re
from bisect import bisect
from functools import cached_property
from itertools import chain, pairwise
from statistics import median
from typing import TYPE_CHECKING

from liteparse.types import AnnotationRect, ParsedPage, TextItem
from pypdfium2 import PdfDocument, PdfPage, raw

from knowledge.importing.readers.faint import SMALLEST
from knowledge.importing.readers.pdf_covers import covered
from knowledge.importing.readers.pdf_letters import Letters
from knowledge.importing.readers.pdf_lines import RTL_LETTER, Word, lines_of

if TYPE_CHECKING:
    from PIL.Image import Image

WATERMARK = 36  # points
NOT_LETTERS = re.compile(r"[\W_]+")
DROPPED = re.compile("[\u4e00-\u9fff\U00010000-\U0002ffff]")
NOT_LATIN = re.compile(r"[^\0-\u017f\W]")
BOLD = re.compile("bold|black|heavy|cmbx", re.IGNORECASE)


class Page:
    def __init__(self, parsed: ParsedPage, pdf: PdfDocument) -> None:
        self.parsed, self.pdf = parsed, pdf
        items = parsed.text_items
        sizes = [*chain.from_iterable([_size(item)] * len(item.text) for item in items)]
        self.size = median(sizes) if sizes else 0
        shown = {index: item for index, item in enumerate(items) if self._is_shown(item)}
        self.items = {index: _words(item) for index, item in shown.items()}
        self.written = ""
        self._mend(shown, page := pdf[parsed.page_num - 1])
        self._drop_covered(page)
        page.close()
        self._mark_struck()
        self._drop_blended()

    @property
    def words(self) -> list[Word]:
        return [word for words in self.items.values() for word in words]

    def _is_shown(self, item: TextItem) -> bool:
        if _size(item) < min(SMALLEST, self.size / 3) or not item.text.strip():
            return False
        alpha, *colour = bytes.fromhex(item.fill_color or "ff000000")
        ink = alpha * (255 - min(colour)) / 255  # how far it is from white paper
        large = _size(item) > max(WATERMARK, 3 * self.size)
        central = 0.2 < (item.y + item.height / 2) / self.parsed.height < 0.8
        if large and central and ink < 140 and (ink > 10 or alpha < 255):
            return False
        return ink > 10 or any(map(self._stands_out, _words(item)))

    def _stands_out(self, word: Word) -> bool:
        """Whether anything is seen where it stands."""
        across, down = (word.right - word.left) / 8, (word.bottom - word.top) / 4
        area = (word.left + across, word.top + down, word.right - across, word.bottom - down)
        left, top, right, bottom = (round(edge * self._scale) for edge in area)
        shades = self._drawn.crop((left, top, right + 1, bottom + 1)).tobytes()
        return max(shades) - min(shades) > 20

    def _drop_covered(self, page: PdfPage) -> None:
        hidden = covered(page, words := self.words)
        # A scanner may put all that it recognised under its picture of the page.
        self.buried = bool(hidden) and len(hidden) == len(words) and _is_pictured(page)
        if hidden and not self.buried:
            self.items = {n: [w for w in each if w not in hidden] for n, each in self.items.items()}

    def _drop_blended(self) -> None:
        """Words on a box of their own colour."""
        graphics, whole = self.parsed.vector_graphics, self.parsed.width * self.parsed.height
        boxes = [
            AnnotationRect(*shape.bbox)
            for shape in (graphics.shapes if graphics else [])
            if shape.fill and min(shape.bbox[2:]) > 4
            if shape.bbox[2] * shape.bbox[3] < whole / 2 or (shape.fill_color or "").strip("#fF")
        ]
        for box in boxes:
            for index, words in self.items.items():
                if words and box.y < words[0].middle < box.y + box.height:
                    self.items[index] = [w for w in words if distance(w, box) or self._is_seen(w)]

    def _is_seen(self, word: Word) -> bool:
        if self._stands_out(word) or not any(map(str.isalnum, word.text)):
            return True
        fields = (field.rect for field in self.parsed.form_fields or [] if field.rect)
        if not all(distance(word, field) for field in fields):  # Typed values are not drawn.
            return True
        # A script for which this machine has no font is drawn nowhere.
        foreign = (each for each in self.words if NOT_LATIN.search(each.text))
        return bool(NOT_LATIN.search(word.text)) and not any(map(self._stands_out, foreign))

    @cached_property
    def _scale(self) -> float:
        return 800 / max(self.parsed.width, self.parsed.height)

    @cached_property
    def _drawn(self) -> "Image":
        page = self.pdf[self.parsed.page_num - 1]
        drawn: Image = page.render(scale=self._scale, grayscale=True).to_pil().convert("L")
        return drawn

    def _mend(self, shown: dict[int, TextItem], page: PdfPage) -> None:
        """liteparse jumbles Arabic, drops rare or overprinted signs, and reads 40¹ as 401."""
        if page.get_rotation():  # liteparse's order of letters has to do
            self.items = {n: [*map(_as_drawn, words)] for n, words in self.items.items()}
            return
        letters = Letters(page)
        self.written = NOT_LETTERS.sub("", letters.text)
        lost = set(DROPPED.findall(letters.text)) - set(self.parsed.text)
        if shown and (lost or RTL_LETTER.search(letters.text)):
            self._read_letters(shown, letters)
        if led := letters.before_dots():
            self._restore_dots(led)
        if broken := letters.hyphenated():
            for words in self.items.values():
                if words and (start := words[-1].text[:-1]) in broken:
                    words[-1] = words[-1]._replace(text=f"{start}\xad")
        for flat, right, x, y in letters.superscripts():
            for words in self.items.values():
                for n, word in enumerate(words):
                    if word.top < y < word.bottom and word.left < x < word.right:
                        words[n] = word._replace(text=right.join(word.text.rsplit(flat, 1)))

    def _restore_dots(self, led: set[str]) -> None:
        """Without its dots, a line of a price list or of the contents is read as two columns."""
        homes = {word: index for index, words in self.items.items() for word in words}
        for line in lines_of(homes):
            for n, (word, after) in enumerate(pairwise(line.words)):
                name = word.text.rstrip(".")
                if after.left - word.right > word.size and name.rpartition(".")[2] in led:
                    dotted = word._replace(text=f"{name} ....", right=after.left - word.size / 4)
                    rest = [each for each in line.words[n + 1 :] if homes[each] == homes[after]]
                    for each in (word, *rest):
                        self.items[homes[each]].remove(each)
                    self.items[homes[word]] += [dotted, *rest]
                    break

    def _read_letters(self, shown: dict[int, TextItem], letters: Letters) -> None:
        self.items = {n: self.items[n] if item.rotation else [] for n, item in shown.items()}
        items, last, home = self.parsed.text_items, None, 0
        for word in letters.words():
            index = min(range(len(items)), key=lambda n: distance(word, items[n]))
            item = items[index]
            # A word that liteparse lacks is hidden, unless it is in the midst of a line.
            aligned = item.y - 1 < word.middle < item.y + item.height + 1
            reach = word.size * (4 if aligned else 0.4)
            if index in shown and distance(word, item) < reach and word.right > 0:
                # liteparse may part the words of one line: they stay with their neighbour.
                beside = last and abs(word.top - last.top) < self.size / 2
                if not (last and beside and 0 < word.left - last.right < self.size):
                    home = index
                last = word._replace(size=round(word.size, 1), bold=_is_bold(item))
                self.items[home].append(last)

    def _mark_struck(self) -> None:
        graphics = self.parsed.vector_graphics
        rules = sorted(
            (line.y1, *sorted((line.x1, line.x2)))
            for line in (graphics.lines if graphics else [])
            if abs(line.y1 - line.y2) < 0.5
        )
        for words in self.items.values() if rules else ():
            for n, word in enumerate(words):
                reach = (word.bottom - word.top) / 6
                near = rules[
                    bisect(rules, (word.middle - reach,)) : bisect(rules, (word.middle + reach,))
                ]
                if any(
                    left < word.left + 2 and word.right - 4 < right > word.left + 2
                    for _, left, right in near
                ):
                    words[n] = word._replace(text=f"~~{word.text}~~")


def _is_pictured(page: PdfPage) -> bool:
    return any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))


def _as_drawn(word: Word) -> Word:
    return word._replace(text=word.text[::-1]) if RTL_LETTER.search(word.text) else word


def _size(item: TextItem) -> float:
    return round(item.font_height or item.height, 1) or 0.1


def _is_bold(item: TextItem) -> bool:
    return bool(BOLD.search(item.font_name or ""))


def _words(item: TextItem) -> list[Word]:
    size, bold = _size(item), _is_bold(item)
    whole = "".join(word.text for word in item.words) == "".join(item.text.split())
    return [
        Word(box.text.strip(), box.x, box.x + box.width, box.y, box.y + box.height, size, bold)
        for box in (item.words if whole and not item.rotation else [item])
    ]


def distance(word: Word, box: AnnotationRect | TextItem) -> float:
    x, y = (word.left + word.right) / 2, word.middle
    return max(box.x - x, x - box.x - box.width, 0) + max(box.y - y, y - box.y - box.height, 0)
