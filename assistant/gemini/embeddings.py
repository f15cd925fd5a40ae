"""Embedding bodies and vectors, for each model family and backend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from assistant.llm.errors import Misconfigured, Transient
from assistant.llm.messages import Json
from assistant.llm.meter import BYTES_PER_TOKEN

DIMENSIONS = 768
_BATCH_SIZE = 100


@dataclass(frozen=True)
class Batch:
    method: str
    body: Json
    estimate: int  # of its tokens
    size: int = 1


def batches(
    model: str, texts: Sequence[str], titles: Sequence[str], *, query: bool, vertex: bool
) -> list[Batch]:
    """The requests that embed these texts, in order. Vertex takes one text at a time."""
    items = [_item(model, text, title, query) for text, title in zip(texts, titles, strict=True)]
    if vertex:
        return [_for_vertex(item) for item in items]
    shared = {
        "model": f"models/{model.removeprefix('models/')}",
        "outputDimensionality": DIMENSIONS,
    }
    groups = (items[start : start + _BATCH_SIZE] for start in range(0, len(items), _BATCH_SIZE))
    return [
        Batch(
            "batchEmbedContents",
            {"requests": [shared | item for item in group]},
            sum(map(_estimate, group)),
            len(group),
        )
        for group in groups
    ]


def vectors_in(response: Json, count: int) -> list[list[float]]:
    if "predictions" in response:
        embeddings = [prediction.get("embeddings", {}) for prediction in response["predictions"]]
    else:
        embeddings = response.get("embeddings") or [response.get("embedding", {})]
    if len(embeddings) != count:
        raise Transient(f"Gemini sent {len(embeddings)} vectors for {count} texts.")
    return [_unit(embedding.get("values", [])) for embedding in embeddings]


def tokens_in(response: Json) -> int:
    """Or 0, since the older models on Gemini's own API give no count."""
    embeddings = (
        prediction.get("embeddings", {}) for prediction in response.get("predictions", ())
    )
    counted = sum(each.get("statistics", {}).get("token_count", 0) for each in embeddings)
    return (response.get("usageMetadata") or {}).get("promptTokenCount") or int(counted)


def _estimate(item: Json) -> int:
    text = item.get("title", "") + item["content"]["parts"][0]["text"]
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def _item(model: str, text: str, title: str, query: bool) -> Json:
    item: Json = {}
    if not model.endswith(("-001", "-002", "-005")):  # Later models read the task in the text.
        task = "task: search result | query" if query else f"title: {title or 'none'} | text"
        text = f"{task}: {text}"
    else:
        item["taskType"] = "RETRIEVAL_QUERY" if query else "RETRIEVAL_DOCUMENT"
        if title and not query:
            item["title"] = title
    return item | {"content": {"parts": [{"text": text}]}}


def _for_vertex(item: Json) -> Batch:
    size = {"outputDimensionality": DIMENSIONS}
    if "taskType" not in item:
        return Batch("embedContent", item | {"embedContentConfig": size}, _estimate(item))
    instance = {"content": item["content"]["parts"][0]["text"], "task_type": item["taskType"]}
    if "title" in item:
        instance["title"] = item["title"]
    return Batch("predict", {"instances": [instance], "parameters": size}, _estimate(item))


def _unit(values: list[float]) -> list[float]:
    if 0 < len(values) < DIMENSIONS:
        raise Misconfigured(f"GEMINI_EMBED_MODEL must give {DIMENSIONS} dimensions.")
    values = values[:DIMENSIONS]  # Gemini's vectors are trained to be shortened this way.
    length = math.hypot(*values)
    if not 0 < length < math.inf:
        raise Transient("Gemini sent an empty vector.")
    return values if abs(length - 1) < 1e-6 else [value / length for value in values]
