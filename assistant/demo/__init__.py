"""The sample handbook of a fictional company. Each folder here is named for its audience."""

from pathlib import Path

from django.db.models import Q, QuerySet

from knowledge.importing.reading import File
from knowledge.importing.storing import store
from knowledge.models import Document, Source


def documents() -> QuerySet[Document]:
    return Document.objects.filter(source__kind=Source.Kind.DEMO)


def is_loaded() -> bool:
    return documents().exists()


def load() -> None:
    """Add the documents that are missing, and leave the others as they are."""
    source = Source.built_in(Source.Kind.DEMO)
    for path in sorted(Path(__file__).parent.glob("*/*.md")):
        if not source.documents.filter(key=path.name).exists():
            file = File.named(path.name, path.read_bytes())
            store(source, path.name, file, audience=path.parent.name)


def remove() -> list[str]:
    """Delete the handbook. Documents that an admin has edited are disabled instead, and named."""
    edited = documents().filter(Q(edited=True) | Q(renamed=True))
    titles = list(edited.values_list("title", flat=True))
    edited.update(source=None, key=None, enabled=False)
    documents().delete()
    Source.objects.filter(kind=Source.Kind.DEMO).delete()  # and its restrictions with it
    return titles
