"""Searches knowledge and attachments, and hands the passages to the model, numbered, as data."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from django.conf import settings

from assistant.chat import embedders, history, topics
from assistant.chat.attachments import giving
from assistant.chat.attachments.giving import Excerpts
from assistant.chat.events import SEARCH, Step
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.database import visit
from assistant.llm import Declaration, Meter, Part, Text
from knowledge.access import Access
from knowledge.embedding.protocol import Vectors
from knowledge.search.hybrid import Results, embed_query, search
from knowledge.search.passages import Budget

MAX_QUERY = 4000
TIMEOUT = 10
LEAST_SEARCH = 500  # characters of passages that are worth a search
QUOTED = 4  # Fragments: what a person will read, when no model answers.
DECLARATION = Declaration(
    SEARCH,
    "Search the organisation's documents. Returns numbered passages that you have not seen yet.",
    {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "A self-contained question."}},
        "required": ["query"],
    },
)


@dataclass(frozen=True)
class Begun:
    """A question's own search, whose embedding is on its way."""

    query: str
    context: str
    vectors: asyncio.Task[Vectors | None] | None

    async def finish(self, access: Access, budget: Budget) -> Results:
        vectors = await self.vectors if self.vectors else None
        return await visit(search, self.query, access, budget, vectors, self.context)


def begin(question: Question, meter: Meter | None = None, *, embed: bool) -> Begun | None:
    """None if there is nothing to search for."""
    if not question.message or topics.only_chats(question.message):
        return None
    query, context = question.message, history.context(question)
    return Begun(
        query, context, asyncio.create_task(_embed(query, context, meter)) if embed else None
    )


async def find(
    query: str, access: Access, budget: Budget, meter: Meter | None = None, *, embed: bool = True
) -> Results:
    vectors = await _embed(query, "", meter) if embed else None
    return await visit(search, query, access, budget, vectors)


async def _embed(query: str, context: str, meter: Meter | None) -> Vectors | None:
    with embedders.charged_to(meter):
        return await embed_query(query, context)


def can_search_again(question: Question, progress: Progress) -> bool:
    in_files = giving.room_left(progress) if question.files else 0
    return max(budget_left(progress).characters, in_files) >= LEAST_SEARCH


async def search_again(query: str, question: Question, access: Access, progress: Progress) -> Step:
    """A search of the model's own."""
    budget, meter = budget_left(progress), progress.leg.meter
    found = await find(query, access, budget, meter) if budget.characters >= LEAST_SEARCH else None
    return supply(query, found, await giving.further(question.files, query, progress), progress)


def budget_left(progress: Progress) -> Budget:
    """All the searches for one question share twice what the first may take."""
    most = settings.PARLOIR_PASSAGE_CHARACTERS
    if not progress.fragments:
        return Budget(most)
    return Budget(min(most // 2, _room(progress)), seen=frozenset(progress.fragments))


def supply(query: str, results: Results | None, excerpts: Excerpts, progress: Progress) -> Step:
    """The asker's files come first, unless only knowledge answers."""
    if results and not (results.weak or excerpts.answers):
        supplied = _number(results, progress) + excerpts.supply(progress)
    else:
        supplied = excerpts.supply(progress) + (_number(results, progress) if results else [])
    return Step(SEARCH, {"query": query}, ok=True, result={"passages": supplied})


def _number(results: Results, progress: Progress) -> list[dict[str, Any]]:
    """Number the passages that are new to the model. Searches may have run side by side."""
    supplied = []
    for passage in results.passages:
        if {*passage.ids} <= {*progress.fragments} or len(passage.content) > _room(progress):
            continue
        number = progress.add_passage(passage.title, passage.url, passage.content, passage.link)
        progress.fragments += passage.ids
        progress.origins += passage.origins
        fields = {
            "n": number,
            "title": passage.title,
            "also_under": passage.also and list(passage.also),
            "file": passage.file,
            "date": passage.date and passage.date.isoformat(),
            "url": passage.url,
            "content": passage.content,
        }
        supplied.append({name: value for name, value in fields.items() if value})
    return supplied


def as_data(step: Step, excerpts: Excerpts) -> list[Part]:
    listing = [_tagged("attachments", excerpts.listing())] if excerpts.files else []
    return [_tagged("passages", step.passages), *listing, *excerpts.parts]


def _tagged(tag: str, data: object) -> Text:
    # With every "<" escaped, no document can close the tag and speak as the user.
    escaped = orjson.dumps(data).decode().replace("<", "\\u003c")
    return Text(f"<{tag}>{escaped}</{tag}>")


def to_store(steps: Sequence[Step], cited: Collection[int]) -> list[dict[str, Any]]:
    """Keep only the title of an uncited passage, since its document may be withdrawn later."""

    def kept(passage: dict[str, Any]) -> dict[str, Any]:
        return (
            passage
            if passage["n"] in cited
            else {"n": passage["n"], "title": passage.get("title", "")}
        )

    return [
        vars(step)
        | ({"result": {"passages": [*map(kept, step.passages)]}} if step.passages else {})
        for step in steps
    ]


def _room(progress: Progress) -> int:
    given = sum(len(passage.content) for passage in progress.passages) - progress.attached
    return 2 * settings.PARLOIR_PASSAGE_CHARACTERS - given
