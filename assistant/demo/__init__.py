"""The sample handbook of a fictional company. Each folder here is named for its audience."""

from pathlib import Path

from django.db.models import Q, QuerySet

from knowledge import visibility
from knowledge.importing.storing import store
from knowledge.models import Document

PREFIX = "demo:"


def documents() -> QuerySet[Document]:
    return Document.objects.filter(source__startswith=PREFIX)


def is_loaded() -> bool:
    return documents().exists()


def load() -> None:
    """Add the documents that are missing, and leave the others as they are."""
    loaded = set(documents().values_list("source", flat=True))
    for path in sorted(Path(__file__).parent.glob("*/*.md")):
        if (source := PREFIX + path.name) not in loaded:
            store(source, path.read_bytes(), audience=path.parent.name)


def remove() -> list[str]:
    """Delete the handbook. Documents that an admin has edited are disabled instead, and named."""
    edited = documents().filter(Q(edited=True) | Q(renamed=True))
    titles = list(edited.values_list("title", flat=True))
    edited.update(source=None, enabled=False)
    documents().delete()
    visibility.forget(PREFIX)
    return titles
