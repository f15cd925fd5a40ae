"""Markdown as its site shows it: no template tags or comments, and footnotes where cited."""

import re

from knowledge.importing.blocks import Unread
from knowledge.importing.text import web_address

_FLAGS = re.VERBOSE | re.DOTALL | re.MULTILINE
_TAG = r"\{% (?:(?!\{%).){0,2000}? %\} | \{\{ (?:(?!\{\{).){0,2000}? \}\}"
_CODE = r"""
      ^[ \t>]* (?P<fence>`{3,}+|~{3,}+) [^`\n]* \n .*? (?:^[ \t>]*(?P=fence)|\Z)
    | (?P<ticks>`{1,3}+) [^\n]{1,500}? (?P=ticks)
"""
UNSHOWN = re.compile(
    rf"""(?= [`{{<!\[] | ^ ) (?:  # Passes quickly over plain words.
      (?P<code> {_CODE} )
    | \{{%-?\s*raw\s*-?%\}} (?P<raw>.*?) (?: \{{%-?\s*endraw\s*-?%\}} | \Z )
    | \{{%-?\s*comment\b .*? (?: endcomment\s*-?%\}} | \Z )
    | \{{\{{[<%]\s*comment\s*[>%]\}}\}} .*? (?: /\s*comment\s*[>%]\}}\}} | \Z )
    | \{{\#\s .{{0,2000}}? \#\}} | \{{/\* .{{0,2000}}? \*/\}} | <!-- (?:(?!<!--).)*? -->
    | ^\[(?://|comment)\]:\ [^\n]* | ^\[[^\]\n]+\]:[ ]*\{{[%{{] [^\n]*
    | !? \[ (?P<label>[^\[\]]{{0,500}}) \] \( \s* (?P<target>{_TAG}) [^()\n]{{0,500}} \)
    | (?P<tag>{_TAG})
    | ^[ \t]* (?: :{{3,}} | !!!(?=\ \w) ) [ ]* [\w-]* [ ]* (?P<caption>[^\n]*)
    | ^[ \t]* (?i: \[\[_?toc_?\]\] | \[toc\] | (?:[*-]\ toc\n)? \{{:\s*[.\#\w][^}}\n]*\}} ) [ \t]*$
    )""",
    _FLAGS,
)
LOGIC = re.compile(
    r"\{+[%<]?-?\s*(if|elif|elsif|unless|case|when|for|assign|set|capture|include\w*|import|from"
    r"|extends|render|block|macro|with|highlight|\w*icon)\b"
)
ARGUMENT = re.compile(r"""(?:([\w-]+)\s*[=:]\s*)?(?:"([^"]*)"|'([^']*)')""")
SHOWN_ARGUMENTS = {"", "title", "text", "caption", "label", "name", "summary", "header", "content"}
PATH = re.compile(r"\S*(/\S*|\.\w{2,4})")
VARIABLE = re.compile(r"\{\{-?\s*[\w.$]")
CONDITION = re.compile(r"\{+[%<]?-?\s*(if\w*|unless|case)\b")
FOOTNOTE = re.compile(r"^\[\^([^\]\s]+)\]:(.*(?:\n+(?: {2}|\t).*)*)", re.MULTILINE)
CITATION = re.compile(rf"{_CODE} | \[\^ (?P<name>[^\]\s]{{1,100}}) \]", _FLAGS)


def rendered(text: str) -> tuple[str, list[Unread]]:
    """The text, and the variables and conditions whose values only the site knows."""
    unknown: dict[Unread, None] = {}

    def shown(found: re.Match[str]) -> str:
        if found["target"]:
            addresses = (web_address(a or b) for _, a, b in ARGUMENT.findall(found["target"]))
            anchor = "#" if "#" in found[0] else ""
            return f"[{found['label']}]({next(filter(None, addresses), anchor)})"
        if (tag := found["tag"]) and (CONDITION.match(tag) or VARIABLE.match(tag)):
            place = " ".join(tag.split())[:100]
            unknown[Unread("condition" if CONDITION.match(tag) else "object", place)] = None
            return ""
        if tag:
            return _words(tag)
        return found["code"] or found["raw"] or (found["caption"] or "").strip('"[]')

    return _with_footnotes(UNSHOWN.sub(shown, text)), list(unknown)


def _words(tag: str) -> str:
    """What a tag shows of its arguments, such as the title of a warning."""
    arguments = [] if LOGIC.match(tag) else ARGUMENT.findall(tag)
    values = (a or b for name, a, b in arguments if name in SHOWN_ARGUMENTS)
    first = next(values, "")
    return first if web_address(first) or not PATH.fullmatch(first) else ""


def _with_footnotes(text: str) -> str:
    if "[^" not in text:
        return text
    notes = {name: " ".join(note.split()) for name, note in FOOTNOTE.findall(text)}
    cited = {found["name"] for found in CITATION.finditer(FOOTNOTE.sub("", text))}
    text = FOOTNOTE.sub(lambda note: "" if note[1] in cited else note[2], text)
    return CITATION.sub(
        lambda found: f" ({notes[found['name']]})" if found["name"] in notes else found[0], text
    )
