"""The search half of each check, tried again whenever what its asker can find has changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.conf import settings

from assistant.database import visit
from assistant.models import Check
from assistant.studio.checks import asking, judging
from assistant.studio.checks.judging import Finding
from knowledge.access import Access
from knowledge.embedding import indexing
from knowledge.embedding.protocol import Vectors, model_name
from knowledge.models import Run, Version
from knowledge.search import freshness
from knowledge.search.hybrid import embed_query, search
from knowledge.search.passages import Budget


@dataclass(frozen=True)
class Due:
    check: Check
    access: Access
    state: str  # all that its search depends on, besides the check


async def look() -> None:
    """A question is embedded once, and keeps its vector: a later look calls no service."""
    if not (waiting := await visit(_due)):
        return
    model, index = model_name(), await visit(indexing.status)
    if model and index.pending and not index.error:
        return
    embeds = bool(model and index.indexed)  # with no key, there is nothing to compare with
    for due in waiting:
        check, vectors = due.check, None
        if model and check.vector_model == model:
            vectors = np.frombuffer(check.vector, np.float32).reshape(1, -1)
        elif embeds:
            vectors = await embed_query(check.question)
            embeds = vectors is not None  # one failure is enough for this look
        # What vectors used to find is not lost because they cannot be had just now.
        outage = model and vectors is None and check.vector_model
        if not outage and check.searched != _mark(due, vectors):
            await visit(_search, due, vectors)


def missing(check: Check, access: Access, vectors: Vectors | None) -> list[Finding]:
    """What the question's own search fails to bring."""
    freshness.latest()
    found = search(check.question, access, Budget(settings.PARLOIR_PASSAGE_CHARACTERS), vectors)
    return judging.missing(check, found.passages)


def _due() -> list[Due]:
    checks = Check.objects.exclude(source="", contains="").select_related("user", "group")
    if not checks.exists():
        return []
    version, model = Version.objects.values_list("number", flat=True).first(), model_name()
    known: dict[Any, Any] = {}
    due = []
    for check in filter(judging.needs_search, checks):
        key = check.asker, check.group_id, check.user_id, check.assistant_id
        if key not in known:
            known[key] = asking.setup_of(check)
        if setup := known[key]:
            access = setup.access
            within = None if access.collections is None else sorted(access.collections)
            state = f"{version} {within} {settings.PARLOIR_PASSAGE_CHARACTERS} "
            if check.searched != state + model:
                due.append(Due(check, access, state))
    # Half way through a sync, a source may be missing for a moment.
    return [] if Run.objects.filter(state=Run.State.RUNNING).exists() else due


def _mark(due: Due, vectors: Vectors | None) -> str:
    return due.state + ("" if vectors is None else model_name())


def _search(due: Due, vectors: Vectors | None) -> None:
    check = due.check
    found = not missing(check, due.access, vectors)
    state: dict[str, Any] = {"searched": _mark(due, vectors), "found": found}
    state["lost"] = not found and bool(check.found or check.lost)
    if vectors is not None:
        state |= {"vector": vectors.astype(np.float32).tobytes(), "vector_model": model_name()}
    Check.objects.filter(pk=check.pk, edited_at=check.edited_at).update(**state)
