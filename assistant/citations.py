"""Keeps the citations that point at a supplied passage, and drops the others."""

import re
from collections.abc import Sequence

from assistant.events import Source

_MARKS = re.compile(
    r"""
      ```.*?(?:```|\Z) | `[^`\n]*` | \\.                  # code and escapes stay as they are
    | (?P<space>\ ?) \[ (?P<numbers> [0-9]{1,3} (?:\ ?[,;，،]\ ?[0-9]{1,3}){0,9} ) \]
    """,
    re.VERBOSE | re.DOTALL,
)


def resolve(text: str, passages: Sequence[Source]) -> tuple[str, list[Source]]:
    """Give the text with only real citations, each as `[n]`, and the passages that it cites."""
    supplied = {passage.n for passage in passages}
    cited: set[int] = set()

    def rewrite(mark: re.Match[str]) -> str:
        if not mark["numbers"]:
            return mark[0]
        real = [n for n in map(int, re.findall("[0-9]+", mark["numbers"])) if n in supplied]
        cited.update(real)
        return mark["space"] + "".join(f"[{n}]" for n in real) if real else ""

    text = _MARKS.sub(rewrite, text)
    return text, [passage for passage in passages if passage.n in cited]


def strip(text: str) -> str:
    return resolve(text, ())[0]
