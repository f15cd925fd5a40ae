"""Searches knowledge for a question, and hands the passages to the model, numbered, as data."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson

from assistant.chat.events import SEARCH, Citation, Step
from assistant.chat.progress import Progress
from assistant.database import visit
from assistant.llm import Declaration
from knowledge.access import Access
from knowledge.search.hybrid import Results, embed_query, search

MAX_QUERY = 4000
TIMEOUT = 10
DECLARATION = Declaration(
    SEARCH,
    "Search the organisation's documents. Returns numbered passages to cite.",
    {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "A self-contained question."}},
        "required": ["query"],
    },
)


async def find(query: str, access: Access, context: str = "", *, embed: bool = True) -> Results:
    vector = await embed_query(query, context) if embed else None
    return await visit(search, query, access, vector, context=context)


def supply(query: str, results: Results, progress: Progress) -> Step:
    """Number the passages. One that is found again keeps the number it had."""
    known = {(old.title, old.url, old.content): old for old in progress.passages}
    supplied = []
    for passage in results.passages:
        key = (passage.title, passage.url, passage.content)
        if key not in known:
            known[key] = Citation(len(progress.passages) + 1, *key)
            progress.passages.append(known[key])
        supplied.append({name: value for name, value in vars(known[key]).items() if value})
    return Step(SEARCH, {"query": query}, ok=True, result={"passages": supplied})


def as_data(step: Step) -> str:
    # With every "<" escaped, no document can close the tag and speak as the user.
    passages = orjson.dumps(step.passages).decode().replace("<", "\\u003c")
    return f"<passages>{passages}</passages>"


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
