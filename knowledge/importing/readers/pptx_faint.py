"""The text of a PowerPoint slide that is tiny, in its background's colour, or covered."""

from knowledge.importing.readers.faint import WHITE, Faint
from knowledge.importing.readers.office import Element, Package, drop, tag
from knowledge.importing.readers.slides import Box, is_covered

SHAPES = "{*}cSld/{*}spTree/*"


class Slide:
    def __init__(self, package: Package, name: str) -> None:
        names = [name]
        for kind in ("slideLayout", "slideMaster"):
            names += package.related(names[-1], kind)[:1]
        self.layers = [*map(package.xml, names)]  # From the front.
        self.colours = package.colours(names[-1])
        for alias, target in (a for m in self.layers[-1].iterfind("{*}clrMap") for a in m.items()):
            self.colours[alias] = self.colours.get(target, "")

    def drop_faint(self, faint: Faint, page: int) -> None:
        shapes = self.layers[0].findall(SHAPES)
        for n, shape in enumerate(shapes, 1):
            for run in list(shape.iter("{*}r")):
                style = run.find("{*}rPr")
                ink = self._colour(run.find("{*}rPr/{*}solidFill/*"))
                size = None if style is None or not style.get("sz") else int(style.get("sz")) / 100
                if faint.hides(run.findtext("{*}t", ""), ink, ink and self._paper(shape), size):
                    drop(run)
            later = [box for each in shapes[n:] if _is_filled(each) and (box := self._box(each))]
            box = self._box(shape) if later else None
            if box and shape.findtext(".//{*}t") and is_covered(box, later):
                faint.doubt(page)

    def _paper(self, shape: Element) -> str:
        if tag(shape) != "sp" or _is_filled(shape):
            return self._colour(shape.find("{*}spPr/{*}solidFill/*"))
        box = self._box(shape)
        for each in (each for layer in self.layers for each in layer.iterfind(SHAPES)):
            if _is_filled(each) or tag(each) in ("grpSp", "graphicFrame"):
                other = self._box(each)
                if not (box and other) or box.shared(other):
                    return ""
        for background in (e for layer in self.layers for e in layer.iterfind("{*}cSld/{*}bg")):
            plain = background.findall("{*}bgPr/{*}solidFill/*")
            plain += background.findall("{*}bgRef[@idx='1001']/*")
            return self._colour(next(iter(plain), None))
        return WHITE

    def _colour(self, colour: Element | None) -> str:
        if colour is None or len(colour):  # Its children make it lighter or darker.
            return ""
        value = colour.get("lastClr") or colour.get("val", "")
        return self.colours.get(value, "") if tag(colour) == "schemeClr" else value

    def _box(self, shape: Element) -> Box | None:
        """A placeholder that has no place of its own takes its layout's, or its master's."""
        kin = [shape]
        if (own := shape.find("{*}*/{*}nvPr/{*}ph")) is not None:
            kin += [
                each
                for layer in self.layers[1:]
                for each in layer.iterfind(SHAPES)
                for mark in each.iterfind("{*}*/{*}nvPr/{*}ph")
                if mark.get("idx") == own.get("idx")
            ]
        frames = (
            f for each in kin for path in ("{*}xfrm", "*/{*}xfrm") for f in each.iterfind(path)
        )
        for corner, size, *_ in (frame for frame in frames if len(frame) > 1):
            sides = corner.get("x"), corner.get("y"), size.get("cx"), size.get("cy")
            return Box(*(int(side or 0) for side in sides))
        return None


def _is_filled(shape: Element) -> bool:
    fills = [tag(each) for each in shape.iterfind("{*}spPr/*") if tag(each).endswith("Fill")]
    styled = any(each.get("idx") != "0" for each in shape.iterfind("{*}style/{*}fillRef"))
    return tag(shape) == "pic" or (fills != ["noFill"] if fills else styled)
