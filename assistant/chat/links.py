"""Keeps images, HTML and unsourced links out of the Markdown that clients render themselves.

A planted document can tell the model to put private text in an address, which a renderer fetches.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from unicodedata import normalize
from urllib.parse import unquote

from assistant.chat import markdown, offers

_FLAGS = re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE
_TARGET = r"(?P<target> (?: [^\s()<>] | \([^\s()<>]*\) ){0,2000} )"
_ADDRESS = r"(?P<address> (?: https?:// | \bwww\. ) [^\s<]+ )"
_AUTOLINK = r"< (?P<autolink> https?://[^\s<>]+ ) >"
# No image, link or tag can be written without one of these.
_MARK = r"(?P<mark> (?<=!)\[ | (?<=\])[(:] | <(?=\S) | (?<=:/)/ | (?<=www)\. )"

_SUSPECT = re.compile(r"\][(:] | <\S | :// | www\.", _FLAGS)
_USUAL_FORMS = re.compile(
    rf"""{markdown.CODE}
    | !? \[ (?P<label>[^\[\]\n]{{0,500}}) \] \( {_TARGET} (?:\ "[^"\n]{{0,500}}")? \)
    | {_AUTOLINK} | (?P<tag> < (?=[a-z/!?]) ) | {_ADDRESS}""",
    _FLAGS,
)
_ANY_FORM = re.compile(rf"(?<=\]) \( {_TARGET} \) | {_AUTOLINK} | {_ADDRESS} | {_MARK}", _FLAGS)
_MARKS = re.compile(_MARK, _FLAGS)
_ADDRESSES = re.compile(_ADDRESS, _FLAGS)
# Within a stream's last word: where one of those forms may have begun.
_UNFINISHED = re.compile(
    r"(?<=\])\( | < | https?: | \bwww\. | (?: h | ht | htt | https? | \bw{1,3} ) \Z", _FLAGS
)
_WORTH_A_LOOK = re.compile(r"[!\]<:] | www | [htpsw]\Z", _FLAGS)
_HOST = re.compile(r"// (?:[^/?\#\\]*@)? (?:www\.)? ([\w.-]*)", _FLAGS)
_SPACE = re.compile(r"\s")
_permissive = markdown.Parser(html=True).disable("text_join")


def filtered(text: str, urls: Collection[str]) -> str:
    """A whole reply. Unless it is in `urls`, a link becomes its label, and an address, code."""
    if not _SUSPECT.search(text):
        return text
    tidy = _tidy(text, urls)
    return tidy if _is_inert(tidy, urls) else _escape(text, urls)


def named_in(text: str, urls: Collection[str]) -> set[str]:
    """Those whose host or recipient is in the text: a tool may respell the rest of an address."""
    text = _folded(unquote(text))
    places = {url: _destination(url) for url in urls}
    named = {
        place for place in set(places.values()) if _folded(place) in text or _idn(place) in text
    }
    return {url for url, place in places.items() if place in named}


def _destination(url: str) -> str:
    return host[1].rstrip(".") if (host := _HOST.search(url)) else markdown.recipient(url)


def _idn(host: str) -> str:
    with suppress(UnicodeError):
        host = host.lower().encode().decode("idna")
    return _folded(host)


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


class StreamFilter:
    """The same for a reply that is still being written, where code cannot be told from prose.

    It takes out the mark of an offer first: done afterwards, that could join two halves of a link.
    """

    def __init__(self) -> None:
        self._sent = self._held = self._offer = ""

    def feed(self, delta: str, urls: Collection[str]) -> str:
        """The text that is safe to send now."""
        delta, self._offer = offers.unmarked_so_far(self._offer + delta)
        if len(self._held) > len("https") and not _SPACE.search(delta):
            self._held += delta  # a form has begun, and its word goes on
            return ""
        text = self._sent + self._held + delta
        if not self._held and not _WORTH_A_LOOK.search(text):
            self._sent = text[-3:]
            return delta
        last_word = len(text) - len(_SPACE.split(text)[-1])
        unfinished = _UNFINISHED.search(text, max(last_word, len(self._sent)))
        cut = unfinished.start() if unfinished else len(text)
        ready, self._held = _escape(text[:cut], urls, start=len(self._sent)), text[cut:]
        self._sent = (self._sent + ready)[-3:]  # as far as the patterns look back
        return ready

    def end(self, urls: Collection[str]) -> str:
        return self.feed(" ", urls)[:-1]


def _tidy(text: str, urls: Collection[str]) -> str:
    def rewrite(form: re.Match[str]) -> str:
        if (label := form["label"]) is not None:
            address = markdown.recipient(form["target"])
            target = f"mailto:{address}" if address else form["target"]
            if target in urls:
                return f"[{label}]({target})"
            return _tidy(label, urls) + ("" if address in label else f" (`{address}`)")
        if form["tag"]:
            return r"\<"
        if address := form["autolink"]:
            return form[0] if address in urls else f"`{address}`"
        if not form["address"] or _is_sourced(form["address"], urls):
            return form[0]
        address = (markdown.URL.match(form[0]) or form)[0].rstrip(markdown.PUNCTUATION)
        # A renderer would take whatever touches a bare address for a part of it.
        enclosed = f"<{address}>" if address in urls else f"`{address}`"
        return enclosed + form[0].removeprefix(address)

    return _USUAL_FORMS.sub(rewrite, text)


def _escape(text: str, urls: Collection[str], start: int = 0) -> str:
    """From `start` on. Nothing here depends on how a renderer finds code."""
    pieces = []
    for form in _ANY_FORM.finditer(text, start):
        pieces.append(text[start : form.start()])
        start = form.end()
        if form["mark"]:
            pieces.append(_defused(form))
        elif (
            _is_sourced(form["address"] or "", urls) or (form["target"] or form["autolink"]) in urls
        ):
            pieces.append(form[0])
        elif form["target"] is not None:
            address = markdown.recipient(form["target"])
            pieces.append(f" (`{_MARKS.sub(_defused, address)}`)" if address else " ")
        else:
            pieces.append(_MARKS.sub(_defused, form[0]))
    return "".join(pieces) + text[start:]


def _defused(mark: re.Match[str]) -> str:
    # A backslash before "<" could itself be escaped, by the character before.
    return "&lt;" if mark[0] == "<" else "\\" + mark[0]


def _is_inert(text: str, urls: Collection[str]) -> bool:
    """Whether a renderer with everything turned on would fetch nothing and link only to `urls`."""
    env: dict[str, object] = {}
    try:
        blocks = markdown.parse(_permissive, text, env)
    except markdown.TooComplex:
        return False
    for token in (each for block in blocks for each in [block, *(block.children or ())]):
        if token.type in ("image", "html_block", "html_inline"):
            return False
        if token.type == "link_open" and token.attrs["href"] not in urls:
            return False
        bare = _ADDRESSES.findall(token.content) if token.type == "text" else ()
        if not all(_is_sourced(address, urls) for address in bare):
            return False
    return not env.get("references")


def _is_sourced(address: str, urls: Collection[str]) -> bool:
    return any(address.rstrip(markdown.PUNCTUATION + more) in urls for more in ("", ")_"))
