"""Tells citations from other numbers in brackets, and keeps those of a supplied passage."""

import re
from collections.abc import Callable, Collection, Iterator

from assistant.chat.markdown import CODE

_MARKS = re.compile(
    CODE
    + r"""
    | (?P<space>\ ?) [\[【［] \^?
      (?P<numbers> \d{1,3} (?: [–-](?P<last>\d{1,3}) | (?:\ ?[,;，、،]\ ?\d{1,3}){0,9} ) ) []】］]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CLAUSE_END = re.compile(r"(?: ?\[\d\]){0,9} ?(?:[.,;!。，；！،]|$)", re.MULTILINE)


def resolve(
    text: str, supplied: Collection[int], known: Callable[[], str] = str
) -> tuple[str, set[int]]:
    """The text with each real citation as `[n]`, and the numbers cited.

    Any other number may be a key to press or a form to fill in, so it stays. The exception is an
    invented citation: one digit that closes a clause of an answer that cites, and that is nowhere
    in the text that the model was given, which `known` returns.
    """
    invented = {n for mark in _MARKS.finditer(text) for n in _numbers(mark) if 0 < n < 10}
    if invented := invented.difference(supplied):  # seldom, and that text is long
        invented -= {*map(int, re.findall(r"(?<!\d)\d(?!\d)", known()))}

    def real(mark: re.Match[str]) -> list[int]:
        numbers = [n for n in _numbers(mark) if mark["last"] or n not in invented]
        return numbers if all(n in supplied for n in numbers) else []

    def rewrite(mark: re.Match[str]) -> str:
        if numbers := real(mark):
            return mark["space"] + "".join(f"[{n}]" for n in numbers)
        doubtless = cited and _CLAUSE_END.match(text, mark.end()) and not mark["last"]
        return "" if doubtless and mark["numbers"] and {*_numbers(mark)} <= invented else mark[0]

    cited = {n for mark in _MARKS.finditer(text) for n in real(mark)}
    return _MARKS.sub(rewrite, text), cited


def strip(text: str, supplied: Collection[int]) -> str:
    """The text without its citations of these passages."""

    def rewrite(mark: re.Match[str]) -> str:
        numbers = [*_numbers(mark)]
        return "" if numbers and all(n in supplied for n in numbers) else mark[0]

    return _MARKS.sub(rewrite, text)


def escape(text: str) -> str:
    """Keep a document's own footnote marks from passing for citations."""
    return _MARKS.sub(lambda m: m[0].replace("[", "\\[") if m["numbers"] else m[0], text)


def _numbers(mark: re.Match[str]) -> Iterator[int]:
    numbers = [int(n) for n in re.findall(r"\d+", mark["numbers"] or "")]
    return iter(range(numbers[0], min(numbers[1], 99) + 1) if mark["last"] else numbers)
