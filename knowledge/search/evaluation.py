"""Scoring the real search on a labelled set, in a table that only this connection sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TypeVar

import numpy as np
from asgiref.sync import async_to_sync
from django.db import connection, transaction
from pydantic import BaseModel, ConfigDict, ValidationError

from knowledge.access import Access
from knowledge.embedding.batches import BATCH, embed_batch
from knowledge.embedding.protocol import embedder, model_name, unit_vectors
from knowledge.importing.limits import Refused
from knowledge.importing.text import clean, decode
from knowledge.models import Audience, Fragment
from knowledge.search.hybrid import Vectors, query_texts, search_in
from knowledge.search.index import Index


class BadSet(Exception):
    """The message names the file and what is wrong with it."""


class Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Text(Line):
    id: str
    title: str = ""
    content: str


class Query(Line):
    text: str
    relevant: list[str]  # Empty for an off-topic question.
    context: str = ""


@dataclass(frozen=True)
class Score:
    """Fractions; None when the set has no question of that kind."""

    set: str
    hit_at_1: float | None
    hit_at_4: float | None
    rejected: float | None


L = TypeVar("L", bound=Line)


def evaluate(folder: Path) -> Score:
    entries = _read(folder / "corpus.jsonl", Text)
    questions = _read(folder / "queries.jsonl", Query)
    if unknown := {name for each in questions for name in each.relevant} - {e.id for e in entries}:
        raise BadSet(f"{folder}: queries.jsonl names {min(unknown)!r}, which is not in the corpus.")
    first, any_of_four, rejected, staff = [], [], [], Access(Audience.STAFF)
    with transaction.atomic():
        names = _load(entries)
        index = Index().updated(model_name())
        for question, vectors in zip(questions, _embed(questions), strict=True):
            results, _ = search_in(index, question.text, staff, vectors, question.context)
            hits = [names[passage.id] in question.relevant for passage in results.passages]
            if question.relevant:
                first.append(any(hits[:1]))
                any_of_four.append(any(hits[:4]))
            else:
                rejected.append(not hits)
        transaction.set_rollback(True)
    shares = (fmean(each) if each else None for each in (first, any_of_four, rejected))
    return Score(folder.resolve().name, *shares)


def _read(path: Path, kind: type[L]) -> list[L]:
    try:
        lines = decode(path.read_bytes()).split("\n")
    except (OSError, Refused) as error:
        raise BadSet(f"{path} cannot be read: {error}") from error
    parsed = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                parsed.append(kind.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ", ".join([str(path), f"line {number}", *map(str, fault["loc"])])
            raise BadSet(f"{where}: {fault['msg']}") from error
    return parsed


def _load(entries: Sequence[Text]) -> dict[int, str]:
    with connection.cursor() as cursor:
        # A temporary table hides the real one of the same name.
        cursor.execute("CREATE TEMPORARY TABLE ai_knowledge (LIKE ai_knowledge INCLUDING ALL)")
    fragments = Fragment.objects.bulk_create(
        Fragment(title=clean(each.title), content=clean(each.content)) for each in entries
    )
    if source := embedder():
        for start in range(0, len(fragments), BATCH):
            outcome = embed_batch(source, fragments[start : start + BATCH], "evaluation")
            if error := outcome.outage or next(iter(outcome.errors.values()), None):
                raise error
    return {fragment.pk: entry.id for fragment, entry in zip(fragments, entries, strict=True)}


def _embed(questions: Sequence[Query]) -> list[Vectors | None]:
    """With no deadline and no fallback, so that the figures are those of hybrid search."""
    if not (source := embedder()) or not questions:
        return [None] * len(questions)
    groups = [query_texts(each.text, each.context) for each in questions]
    texts = [text for group in groups for text in group]
    vectors = dict(zip(texts, unit_vectors(async_to_sync(source.queries)(texts)), strict=True))
    return [np.array([vectors[text] for text in group]) for group in groups]
