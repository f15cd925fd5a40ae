"""Gemini as the embedder of knowledge."""

from collections.abc import Sequence

from django.conf import settings

from assistant.gemini import GeminiError, Rejected
from assistant.service import gemini
from knowledge.embedding.protocol import EmbeddingError, TextRefused


class GeminiEmbedder:
    @property
    def model(self) -> str:
        return settings.GEMINI_EMBED_MODEL

    async def queries(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            # Someone is waiting, and keywords can answer: no second attempt.
            return await gemini().embed(self.model, texts, query=True, attempts=1)
        except GeminiError as error:
            raise EmbeddingError(str(error)) from error

    async def passages(self, titles: Sequence[str], contents: Sequence[str]) -> list[list[float]]:
        try:
            return await gemini().embed(self.model, contents, query=False, titles=titles)
        except GeminiError as error:
            kind = TextRefused if isinstance(error, Rejected) else EmbeddingError
            raise kind(str(error)) from error
