"""Files on disk: which ones a path stands for, the key of each, and which have gone."""

import os
from collections.abc import Iterator
from pathlib import Path

from django.db.models import Q

from knowledge.models import Document

# Hidden files, Office's lock files, and what macOS and Windows leave in folders.
IGNORED = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


def locate(path: Path) -> Path:
    """One spelling for every way of reaching a file. A link to a file counts as where it is."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def source_of(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def walk(folder: Path) -> Iterator[Path | OSError]:
    """The files under a folder, in order, and the error of each folder that cannot be listed."""
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        yield error
        return
    for child in children:
        if child.name.startswith(IGNORED):
            continue
        if child.is_dir() and not child.is_symlink():
            yield from walk(child)
        else:
            yield child


def orphans(root: Path, seen: set[str]) -> Iterator[Document]:
    """Documents imported from `root`, or from under it, whose file no longer exists."""
    source = source_of(root)
    under = Q(source=source) | Q(source__startswith=source.rstrip("/") + "/")
    for document in Document.objects.filter(under).order_by("source"):
        if document.source not in seen and _is_gone(Path(str(document.source))):
            yield document


def is_orphan(file: Path) -> bool:
    return _is_gone(file) and Document.objects.filter(source=source_of(file)).exists()


def _is_gone(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:  # a folder that cannot be read may well still hold it
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
