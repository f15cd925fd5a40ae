"""What a page on disk shares with those beside it, whichever of them are being imported."""

from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from knowledge.importing import boilerplate, styles
from knowledge.importing.formats import media_type_of
from knowledge.importing.isolation import read_safely
from knowledge.importing.limits import MB, Refused
from knowledge.importing.reading import File
from knowledge.sources import disk

LARGEST = MB  # A page that is learnt from is read at every import.


class Neighbours:
    """Remembers the last few folders, for the length of one run."""

    def __init__(self) -> None:
        self._learn = lru_cache(64)(_learn)
        self._sheet = lru_cache(64)(_sheet)

    def styles_of(self, path: Path, file: File, within: Path | None) -> dict[str, str]:
        if file.media_type != "text/html":
            return {}
        return styles.gather(file.data, path.as_uri(), partial(self._sheet, path.parent, within))

    def repeated_in(self, path: Path) -> frozenset[str]:
        if media_type_of(path.name) not in boilerplate.MEDIA_TYPES:
            return frozenset()
        found = self._learn(path.parent, f"*{path.suffix}")
        if path.stem == "index" and not found.lines:  # Site generators give each page a folder.
            found = self._learn(path.parent.parent, f"*/{path.name}")
        return found.of(disk.key_of(path))


def _sheet(folder: Path, within: Path | None, address: str) -> str | None:
    """An address may start at the site's root, which is one of the folders above the page."""
    parts = urlsplit(address)
    if parts.scheme == "file" and not parts.netloc and parts.path.endswith(".css"):
        path = unquote(parts.path).lstrip("/")
        for root in (folder, *folder.parents):
            with suppress(Refused, OSError):
                return disk.load(root / path, within).data.decode("utf-8-sig", "replace")
    return None


def _learn(folder: Path, pattern: str) -> boilerplate.Boilerplate:
    paths = {}
    with suppress(OSError):
        for path in folder.glob(pattern):
            hidden = any(part.startswith(disk.IGNORED) for part in path.relative_to(folder).parts)
            if not hidden and path.is_file() and path.stat().st_size <= LARGEST:
                paths[disk.key_of(path)] = path
    pages = {}
    for key in boilerplate.sample(paths):
        with suppress(Refused, OSError):  # It is reported when its own turn comes.
            pages[key] = read_safely(disk.load(paths[key])).pieces
    return boilerplate.learn(pages)
