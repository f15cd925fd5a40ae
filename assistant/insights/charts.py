"""Draws bars by day in SVG. Lengths are percentages of the plot."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from django.utils.formats import number_format
from django.utils.html import escape
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _


@dataclass(frozen=True)
class Series:
    label: str
    colour: str  # a class of dashboard.css
    values: Sequence[float | None]  # None for a day with nothing to measure


@dataclass(frozen=True)
class Chart:
    title: str
    headline: str
    days: Sequence[str]
    series: Sequence[Series]
    write: Callable[[float], str]
    stacked: bool = True  # otherwise each series is drawn in front of the next
    least: float = 2  # the scale's lowest top

    @property
    def top(self) -> float:
        """The scale's top: a round number, whose half is round too."""
        height = sum if self.stacked else max
        highest = max(self.least, *(height(v or 0 for v in day) for day in self._by_day()))
        unit = 10 ** math.floor(math.log10(highest))
        return next(n * unit for n in (1, 2, 4, 6, 8, 10) if n * unit >= highest)

    @property
    def ticks(self) -> list[str]:
        return [self.write(value) for value in (self.top, self.top / 2, 0)]

    @property
    def dates(self) -> list[str]:
        return [self.days[0], self.days[-1]]

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        return [
            (day, ["–" if value is None else self.write(value) for value in values])
            for day, values in zip(self.days, self._by_day(), strict=True)
        ]

    @property
    def svg(self) -> SafeString:
        """Built here: a template is slow over hundreds of bars."""
        slot, scale = 100 / len(self.days), 100 / self.top
        columns = []
        for i, ((day, cells), values) in enumerate(zip(self.rows, self._by_day(), strict=True)):
            bars, base = [], 0.0
            for series, value in zip(self.series, values, strict=True):
                height = (value or 0) * scale
                bars.append(_bar(series.colour, (i + 0.12) * slot, 0.76 * slot, base, height))
                base += height * self.stacked
            figures = (f"{s.label}: {cell}" for s, cell in zip(self.series, cells, strict=True))
            tip = escape("\n".join([day, *figures]))
            behind = _bar("slot", i * slot, slot, 0, 100)
            columns.append(f"<g><title>{tip}</title>{behind}{''.join(reversed(bars))}</g>")
        return SafeString("".join(columns))

    def _by_day(self) -> Iterator[tuple[float | None, ...]]:
        return zip(*(series.values for series in self.series), strict=True)


def strip(values: Sequence[int], full: int) -> SafeString:
    """One horizontal bar, with a part for each value."""
    widths = [100 * value / (full or 1) for value in values]
    parts = zip(("first", "second", "third"), accumulate([0, *widths]), widths, strict=False)
    return SafeString("".join(_bar(colour, x, width, 0, 100) for colour, x, width in parts))


def _bar(colour: str, x: float, width: float, base: float, height: float) -> str:
    box = f'x="{x:.2f}" y="{100 - base - height:.2f}" width="{width:.2f}" height="{height:.2f}"'
    return f'<rect class="{colour}" {box}/>' if height else ""


def whole(value: float) -> str:
    return number_format(round(value), force_grouping=True)


def percent(value: float) -> str:
    """Only none is 0%, and only all is 100%."""
    shown = min(max(round(value, 1), 0.1), 99.9) if 0 < value < 100 else value
    return f"{number_format(shown, 1 if shown % 1 else 0)}%"


def milliseconds(value: float) -> str:
    return _("%(number)s ms") % {"number": whole(value)}
