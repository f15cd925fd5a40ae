"""Keeps the citations that point at a supplied passage, and drops the others."""

import re
from collections.abc import Sequence

from assistant.events import Source

_MARKS = re.compile(
    r"""
      # Code and escapes stay as they are.
      ^[ \t>*.0-9-]* (?P<fence>```|~~~) (?![^\n]*[^`\n]`) .*? (?:^[ \t>]*(?P=fence)|\Z)
    | (?P<ticks>`{1,3}) [^`\n] [^\n]*? (?P=ticks) | \\.
    | (?P<space>\ ?) [\[【［] \^?
      (?P<numbers> \d{1,3} (?: [–-](?P<last>\d{1,3}) | (?:\ ?[,;，、،]\ ?\d{1,3}){0,9} ) ) []】］]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def resolve(text: str, passages: Sequence[Source]) -> tuple[str, list[Source]]:
    """Give the text with only real citations, each as `[n]`, and the passages that it cites."""
    supplied = {passage.n for passage in passages}
    cited: set[int] = set()

    def rewrite(mark: re.Match[str]) -> str:
        if not mark["numbers"]:
            return mark[0]
        numbers = [int(n) for n in re.findall(r"\d+", mark["numbers"])]
        if mark["last"]:
            if not (supplied.issuperset(numbers) and numbers[0] < numbers[1]):
                return mark[0]  # an interval, such as [10-20]
            numbers = list(range(numbers[0], numbers[1] + 1))
        real = [n for n in numbers if n in supplied]
        cited.update(real)
        return mark["space"] + "".join(f"[{n}]" for n in real) if real else ""

    text = _MARKS.sub(rewrite, text)
    return text, [passage for passage in passages if passage.n in cited]


def escape(text: str) -> str:
    """Keep a document's own footnote marks from passing for citations."""
    return _MARKS.sub(lambda m: m[0].replace("[", "\\[") if m["numbers"] else m[0], text)


def strip(text: str) -> str:
    return resolve(text, ())[0]
