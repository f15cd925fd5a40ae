"""Gives stored documents a source, and brings them under the rules on restrictions and FAQs."""

import re
from collections import defaultdict
from functools import cache
from itertools import groupby
from typing import Any
from zlib import crc32

from django.apps.registry import Apps
from django.db import migrations

History = dict[tuple[str, str], list[tuple[str, set[str]]]]

PREFIXES = {"upload": "upload:/", "demo": "demo:", "folder": ""}
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
COLUMN = re.compile(r"\n\n(?=[^\n]{1,200}: )")
LONG_ROW = 2900  # From about this many characters, a row was cut into several fragments.
RESTRICTIONS = """
INSERT INTO knowledge_restriction (source_id, key, kind, title, content, fingerprint, state)
SELECT source_id, key, 'disabled', '', NULL, 0, 'present'
FROM knowledge_document WHERE source_id IS NOT NULL AND NOT enabled
UNION ALL
SELECT source_id, key, kind, fragment.title, content, fingerprint, 'present'
FROM ai_knowledge fragment JOIN knowledge_document document ON document.id = document_id,
    LATERAL (VALUES ('staff', withheld AND NOT note), ('disabled', NOT fragment.enabled))
    AS kinds (kind, hidden)
WHERE source_id IS NOT NULL AND hidden
ON CONFLICT DO NOTHING;
"""


def upgrade(apps: Apps, schema_editor: object) -> None:
    history, sources = _history(apps), apps.get_model("knowledge", "Source").objects
    source = cache(lambda kind: sources.get_or_create(kind=kind)[0])
    uploads = apps.get_model("knowledge", "Upload").objects.filter(audience="public")
    published = set(uploads.values_list("document", flat=True))
    documents: Any = apps.get_model("knowledge", "Document").objects.exclude(key=None)
    for document in documents.iterator():
        kind = next(kind for kind, prefix in PREFIXES.items() if document.key.startswith(prefix))
        file = {"source": source(kind), "key": document.key.removeprefix(PREFIXES[kind])}
        documents.filter(pk=document.pk).update(**file)
        rows = list(document.fragments.defer("embedding").order_by("position", "pk"))
        changes = _renamed_or_edited(document, rows, history)
        if _was_withdrawn(document, rows, history, published):
            apps.get_model("knowledge", "Restriction").objects.create(
                **file, kind="staff", fingerprint=0
            )
        apps.get_model("knowledge", "Trace").objects.create(**file, **_trace(rows))
        if re.search(r"\.(csv|tsv|xlsx)$", document.key, re.I) and _set_apart(document, rows):
            # Only the file tells for sure where an answer ends: the next import reads it again.
            changes |= {"digest": "", "outdated": document.audience == "public"}
        documents.filter(pk=document.pk).update(**changes)


def _trace(rows: list[Any]) -> dict[str, list[int]]:
    """The hashes of `importing/resemblance.py`, as they are at this migration."""
    phrases = set()
    for row in rows[:100]:
        words = WORD.findall(row.content.casefold())
        phrases |= {" ".join(words[n : n + 3]) for n in range(max(len(words) - 2, 1))}
    parts = [row.title.split(" › ", 1)[-1].casefold() for row in rows] + [r.content for r in rows]
    return {
        "sketch": sorted({crc32(phrase.encode()) for phrase in phrases})[:256],
        "outline": [*{crc32(part.encode()) for part in parts}],
    }


def _history(apps: Apps) -> History:
    """From admin's log: for each row, the name it was left with and the fields changed each time."""
    entries = apps.get_model("admin", "LogEntry").objects.filter(
        content_type__app_label="knowledge"
    )
    history: History = defaultdict(list)
    columns = "content_type__model", "object_id", "object_repr", "change_message"
    for model, pk, name, message in entries.order_by("pk").values_list(*columns):
        history[model, pk].append((name, set(re.findall(r'"(\w+)"', message.lower()))))
    return history


def _renamed_or_edited(document: Any, rows: list[Any], history: History) -> dict[str, object]:
    """A rename counted as an edit. It no longer does, unless the text was touched too."""
    names = [name for name, fields in history["document", str(document.pk)] if "title" in fields]
    renamed = document.edited and names[-1:] == [document.title[:200]]
    touched = not document.digest or any(
        fields - {"changed", "fields", "audience", "enabled"}
        for row in rows
        for _, fields in history["fragment", str(row.pk)]
    )
    return {"renamed": renamed, "edited": document.edited and (touched or not renamed)}


def _was_withdrawn(document: Any, rows: list[Any], history: History, published: set[int]) -> bool:
    """Whether a staff document bears a sign of having been public."""
    return document.audience == "staff" and (
        any("audience" in fields for _, fields in history["document", str(document.pk)])
        or any(row.withheld for row in rows)
        or document.pk in published
    )


def _set_apart(document: Any, rows: list[Any]) -> bool:
    """Move what may be a FAQ row's other columns to a fragment for staff."""
    fragments, found = document.fragments, False
    for title, group in groupby(rows, lambda row: row.title):
        if title == document.title or title.startswith(f"{document.title} › "):
            continue  # a table
        parts = list(group)
        if sum(len(row.content) for row in parts) > LONG_ROW and parts[1:]:
            rest = fragments.filter(pk__in=[row.pk for row in parts[1:]])
            rest.update(note=True, audience="staff", withheld=True)
            parts, found = parts[:1], True
        for row in parts:
            if cut := COLUMN.search(row.content) or re.search(r"\n\n", row.content):
                fragments.filter(pk=row.pk).update(content=row.content[: cut.start()])
                kept = {
                    name: getattr(row, name) for name in ("title", "url", "position", "enabled")
                }
                fragments.create(content=row.content[cut.end() :], note=True, withheld=True, **kept)
                found = True
    return found


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0003_sources_and_restrictions"),
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [migrations.RunPython(upgrade), migrations.RunSQL([RESTRICTIONS])]
