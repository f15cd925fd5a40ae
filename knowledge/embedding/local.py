"""An embedder that runs in this process, from the `local` extra."""

import asyncio
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import ArrayLike

from knowledge.embedding.protocol import EmbeddingError

# The model uses every core by itself, and its tokenizer cannot be shared between threads.
_thread = ThreadPoolExecutor(1, "embedding")


class LocalEmbedder:
    def __init__(self) -> None:
        _thread.submit(_load, self.model)  # It takes longer than a question will wait.

    @property
    def model(self) -> str:
        return settings.PARLOIR_LOCAL_MODEL

    async def queries(self, texts: Sequence[str]) -> ArrayLike:
        work = _thread.submit(lambda: _load(self.model).encode_query(list(texts)))
        return await asyncio.wrap_future(work)

    async def passages(self, titles: Sequence[str], contents: Sequence[str]) -> ArrayLike:
        texts = ["\n".join(parts).strip() for parts in zip(titles, contents, strict=True)]
        return await asyncio.wrap_future(_thread.submit(_encode_whole, self.model, texts))


def _encode_whole(name: str, texts: list[str]) -> ArrayLike:
    """A model reads only so many tokens, as few as 128. A longer text is the sum of its parts."""
    model = _load(name)
    parts: list[str] = []
    starts = []
    for text, tokens in zip(texts, model.tokenizer(texts, verbose=False).input_ids, strict=True):
        count = math.ceil(len(tokens) / model.max_seq_length)
        starts.append(len(parts))
        parts += [text[len(text) * n // count : len(text) * (n + 1) // count] for n in range(count)]
    vectors = model.encode_document(parts, batch_size=16, normalize_embeddings=True)
    return np.add.reduceat(vectors, starts)


@cache
def _load(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise EmbeddingError("PARLOIR_EMBEDDER=local needs the parloir[local] extra.") from error
    try:
        # Half precision is slow on most processors.
        return SentenceTransformer(name, model_kwargs={"dtype": "float32"})
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise EmbeddingError(f"PARLOIR_LOCAL_MODEL could not be loaded: {error}") from error
