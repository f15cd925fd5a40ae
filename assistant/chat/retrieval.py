"""Searches knowledge for a question, and hands the passages to the model, numbered, as data."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson

from assistant.database import visit
from assistant.chat.events import Source, Step
from assistant.chat.progress import Exchange
from knowledge.models import Audience
from knowledge.search.hybrid import Results, embed_query, search

TOOL = "search_knowledge"
MAX_QUERY = 4000
TIMEOUT = 10
DECLARATION = {
    "name": TOOL,
    "description": "Search the organisation's documents. Returns numbered passages to cite.",
    "parametersJsonSchema": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "A self-contained question."}},
        "required": ["query"],
    },
}


async def find(query: str, audience: Audience, context: str = "", *, embed: bool = True) -> Results:
    vector = await embed_query(query, context) if embed else None
    return await visit(search, query, audience, vector, context=context)


def supply(query: str, results: Results, exchange: Exchange) -> Step:
    """Number the passages. One that is found again keeps the number it had."""
    known = {(old.title, old.url, old.content): old for old in exchange.passages}
    supplied = []
    for passage in results.passages:
        key = (passage.title, passage.url, passage.content)
        if key not in known:
            known[key] = Source(len(exchange.passages) + 1, *key)
            exchange.passages.append(known[key])
        supplied.append({name: value for name, value in vars(known[key]).items() if value})
    return Step(TOOL, {"query": query}, ok=True, result={"passages": supplied})


def as_data(step: Step) -> str:
    # With every "<" escaped, no document can close the tag and speak as the user.
    passages = orjson.dumps(step.result["passages"]).decode().replace("<", "\\u003c")
    return f"<passages>{passages}</passages>"


def to_store(steps: Sequence[Step], cited: Collection[int]) -> list[dict[str, Any]]:
    """A passage that the answer does not cite leaves its title alone: it may be withdrawn later."""

    def kept(passage: dict[str, Any]) -> dict[str, Any]:
        return (
            passage
            if passage["n"] in cited
            else {"n": passage["n"], "title": passage.get("title", "")}
        )

    return [
        vars(step) | {"result": {"passages": [*map(kept, step.result["passages"])]}}
        if step.tool == TOOL and step.ok
        else vars(step)
        for step in steps
    ]
