"""What a web page says of itself: its links, its rules for robots, and whether it is content."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from selectolax.lexbor import LexborHTMLParser, LexborNode
from yarl import URL

from knowledge.importing import styles
from knowledge.sources.site.addresses import parse

SHORT, BARE = 1000, 200  # Characters. A page that says more is content, whatever its title.
NOT_FOUND = re.compile(
    r"^(error |erreur )?404( error)?$|^(404\W+)?(\w+ )?not found\W*$"
    r"|\bpage\b.{0,40}\b(not (be )?found|can.t be found|(not|n.t) exist|introuvable|non trouvée)"
    r"|página no encontrada|страница не найдена|хуудас олдсонгүй"
    r"|页面(不存在|未找到)|الصفحة غير موجودة",
    re.IGNORECASE,
)
SIGN_IN = re.compile(
    r"^(please )?(sign|log)[ -]?(in|on)\b|^(connexion|se connecter|iniciar sesión|вход|войти"
    r"|нэвтрэх|登录|تسجيل الدخول|authentication required|session expired)",
    re.IGNORECASE,
)
TITLE_PARTS = re.compile(r"\s[|·•–—-]\s|:\s")
NEEDS_SCRIPT = re.compile(
    r"(enabl|requir|need|activ|turn on|включ).{0,30}javascript|javascript.{0,30}(requi|abled)"
    r"|^(loading|chargement|cargando)?\W*$",
    re.IGNORECASE,
)
MOUNT = ":is(#root, #app, #__next, #__nuxt, app-root):empty"
# What a server may write anew for each request, and no reader sees.
VOLATILE = "script, noscript, template, input[type=hidden]"
FRAME = "style, svg, nav, aside, body > header, footer"


@dataclass(frozen=True)
class Survey:
    text: str  # A hash of what it says, which is the same under any address.
    markup: str  # A hash of all that can change how it is read.
    notice: str = ""  # Its title, if it is short enough to be a notice.
    links: Sequence[str] = ()
    canonical: str = ""
    refresh: str = ""  # Where it sends its visitors at once.
    robots: frozenset[str] = frozenset()
    missing: bool = False  # It says that there is no such page.
    sign_in: bool = False
    blank: bool = False  # It has neither text nor links.
    scripted: bool = False  # It is empty until a script has run.


def survey(data: bytes, address: str, name: str) -> Survey:
    """For the robot of that `name`."""
    page, base = LexborHTMLParser(data, encoding=not _is_utf8(data)), URL(address, encoded=True)
    base = next(filter(None, (parse(h, base) for h in _values(page, "base", "href"))), base)

    def resolved(targets: Iterable[str]) -> list[str]:
        distinct = dict.fromkeys(each.partition("#")[0] for each in targets)
        return [*dict.fromkeys(str(url) for each in distinct if (url := parse(each, base)))]

    links = resolved(
        _values(page, ":is(a, area):not([rel~=nofollow i])", "href")
        + _values(page, "frame, iframe", "src")
    )
    canonical = resolved(_values(page, "link[rel~=canonical i]", "href"))
    rules = _values(page, f"meta:is([name=robots i], [name={name} i])", "content")
    delays = _values(page, "meta[http-equiv=refresh i]:not(noscript *)", "content")
    found = (re.match(r"\s*\d\s*[;,]\s*url\s*=[\s'\"]*([^'\"]+)", each, re.I) for each in delays)
    refresh = resolved(each[1] for each in found if each)

    scripts = bool(page.css_first("script"))
    _drop(page, VOLATILE)
    titles = [_text(node) for node in (page.css_first("title"), page.css_first("h1"))]
    mains, body = page.css("main, [role=main]"), (page.body and page.body.html) or ""
    main = mains[0] if len({node.mem_id for node in mains}) == 1 else page.body
    markup = _hash(titles[0], *styles.sheets(page), re.sub(r"<!--[^<>]*-->", "", body))
    _drop(page, FRAME)
    text = _text(main)
    parts = [part for title in titles for part in TITLE_PARTS.split(title[:200])]
    password, named = main and main.css_first("[type=password i]"), any(map(SIGN_IN.match, parts))
    return Survey(
        notice=titles[0][:200] if len(text) < SHORT else "",
        links=links,
        canonical=next(iter(canonical), ""),
        refresh=next(iter(refresh), "") if len(text) < SHORT else "",
        robots=frozenset(directives(rules, name)),
        text=_hash(titles[0], text),
        markup=markup,
        missing=len(text) < SHORT and any(map(NOT_FOUND.search, parts)),
        sign_in=bool((password and named) or ((password or named) and len(text) < BARE)),
        blank=not (text or links),
        scripted=scripts
        and len(text) < BARE
        and bool(NEEDS_SCRIPT.search(text) or page.css(MOUNT)),
    )


def directives(values: Iterable[str], name: str) -> set[str]:
    """From meta tags or X-Robots-Tag, where a line may open with the robot that it is for."""
    found: set[str] = set()
    for value in map(str.lower, values):
        other = re.match(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:", value)
        if not other or other[1] == name.lower():
            found.update(re.split(r"[\s,]+", re.sub(r"max-[\w-]+\s*:\s*[^\s,]+", "", value)))
            found.update(value[other.end() :].replace(",", " ").split() if other else ())
    return found | ({"noindex", "nofollow"} if "none" in found else set())


def in_utf8(data: bytes, charset: str) -> bytes:
    """A server's word on the encoding is lost once the file is stored."""
    if charset and not _is_utf8(data):
        with suppress(LookupError, ValueError):
            latin = charset.lower() in ("iso-8859-1", "latin1", "us-ascii")  # as browsers do
            return data.decode("cp1252" if latin else charset).encode()
    return data


def _is_utf8(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="ignore").encode() == data


def _values(page: LexborHTMLParser, selector: str, attribute: str) -> list[str]:
    return [value for node in page.css(selector) if (value := node.attrs.get(attribute))]


def _drop(page: LexborHTMLParser, selector: str) -> None:
    for node in {node.mem_id: node for node in page.css(selector)}.values():
        node.decompose(recursive=False)


def _text(node: LexborNode | None) -> str:
    return " ".join(node.text(separator=" ").split()) if node else ""


def _hash(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
