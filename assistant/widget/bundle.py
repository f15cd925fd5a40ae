"""Joins an ES module and its imports into one minified script, so the sources need no build step.

It reads only the forms that the widget's modules use: named imports, CSS imports, and
`export` before a declaration.
"""

import json
import re
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from rcssmin import cssmin
from rjsmin import jsmin

IMPORT = re.compile(r'^import (\{[\w\s,]+\}|\w+) from "(\.[^"]+)"[^;]*;', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)
SHEET = "const $sheet=text=>{const sheet=new CSSStyleSheet;sheet.replaceSync(text);return sheet};"


@cache
def bundle(entry: str) -> str:
    """The script for a static file's name. It is a module only if that file exports something."""
    path = Path(str(finders.find(entry))).resolve()
    modules: dict[Path, str] = {}
    _link(path, modules)
    body = SHEET + "".join(f"const ${n}={code};" for n, code in enumerate(modules.values()))
    names = ",".join(EXPORT.findall(path.read_text("utf-8")))
    return f"{body}export const {{{names}}}=${len(modules) - 1};" if names else f"{{{body}}}"


def _link(path: Path, modules: dict[Path, str]) -> int:
    """Add a file's expression after those of its imports, and give its position."""

    def resolve(match: re.Match[str]) -> str:
        return f"const {match[1]}=${_link((path.parent / match[2]).resolve(), modules)};"

    if path not in modules:
        source = path.read_text("utf-8")
        if path.suffix == ".css":
            modules[path] = f"$sheet({json.dumps(cssmin(source))})"
        else:
            code = jsmin(EXPORT.sub("", IMPORT.sub(resolve, source)))
            names = ",".join(EXPORT.findall(source))
            modules[path] = f'(()=>{{"use strict";{code};return{{{names}}}}})()'
    return list(modules).index(path)
