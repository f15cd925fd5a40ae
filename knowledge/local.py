"""An embedder that runs in this process, from the `local` extra."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from django.conf import settings
from numpy.typing import ArrayLike

from knowledge.embedding import EmbeddingError

# The model uses every core by itself, and its tokenizer cannot be shared between threads.
_thread = ThreadPoolExecutor(1, "embedding")


class LocalEmbedder:
    @property
    def model(self) -> str:
        return settings.PARLOIR_LOCAL_MODEL

    async def queries(self, texts: Sequence[str]) -> ArrayLike:
        work = _thread.submit(lambda: _load(self.model).encode_query(list(texts)))
        return await asyncio.wrap_future(work)

    async def passages(self, titles: Sequence[str], contents: Sequence[str]) -> ArrayLike:
        texts = ["\n".join(parts).strip() for parts in zip(titles, contents, strict=True)]
        work = _thread.submit(lambda: _load(self.model).encode_document(texts, batch_size=16))
        return await asyncio.wrap_future(work)


@cache
def _load(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise EmbeddingError("PARLOIR_EMBEDDER=local needs the parloir[local] extra.") from error
    try:
        return SentenceTransformer(name).float()  # Half precision is slow on most processors.
    except (OSError, ValueError) as error:
        raise EmbeddingError(f"PARLOIR_LOCAL_MODEL could not be loaded: {error}") from error
