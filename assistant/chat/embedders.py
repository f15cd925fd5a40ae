"""The providers' embedders, which count every token. Knowledge finds them in PARLOIR_EMBEDDERS."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

from django.conf import settings
from django.utils.translation import gettext as _

from assistant.chat import spend
from assistant.database import visit
from assistant.llm import Meter, ModelError, Rejected
from assistant.llm.errors import Throttled
from assistant.service import gemini, openai
from knowledge.embedding import EmbeddingError, RateLimited, TextRefused

# Knowledge, which lies between the caller and the embedder, knows nothing of who pays.
_payer: ContextVar[Meter | None] = ContextVar("payer", default=None)


@contextmanager
def charged_to(meter: Meter | None) -> Iterator[None]:
    """The caller checks the caps, and records the meter. Without one, the site pays."""
    token = _payer.set(meter)
    try:
        yield
    finally:
        _payer.reset(token)


class GeminiEmbedder:
    @property
    def model(self) -> str:
        return settings.GEMINI_EMBED_MODEL

    async def queries(self, texts: Sequence[str]) -> list[list[float]]:
        async with _call(self.model, "search") as meter:
            # Someone is waiting, and keywords can answer: no second attempt.
            return await gemini().embed(self.model, texts, query=True, attempts=1, meter=meter)

    async def passages(self, titles: Sequence[str], contents: Sequence[str]) -> list[list[float]]:
        async with _call(self.model, "index") as meter:
            return await gemini().embed(
                self.model, contents, query=False, titles=titles, meter=meter
            )


class OpenAIEmbedder:
    @property
    def model(self) -> str:
        return settings.OPENAI_EMBED_MODEL

    async def queries(self, texts: Sequence[str]) -> list[list[float]]:
        async with _call(self.model, "search") as meter:
            return await openai().embed(self.model, texts, attempts=1, meter=meter)

    async def passages(self, titles: Sequence[str], contents: Sequence[str]) -> list[list[float]]:
        texts = ["\n".join(pair).strip() for pair in zip(titles, contents, strict=True)]
        async with _call(self.model, "index") as meter:
            return await openai().embed(self.model, texts, meter=meter)


@asynccontextmanager
async def _call(model: str, feature: str) -> AsyncIterator[Meter]:
    """Counts what the block spends, and gives its failure in knowledge's terms."""
    payer, meter = _payer.get(), Meter()
    if not payer and settings.PARLOIR_MONTHLY_BUDGET and await visit(spend.wait, None) > 0:
        raise EmbeddingError(_("This month's budget is spent."))
    try:
        yield meter
    except Throttled as error:
        raise RateLimited(str(error), error.wait) from error
    except ModelError as error:
        kind = TextRefused if isinstance(error, Rejected) else EmbeddingError
        raise kind(str(error)) from error
    finally:
        if payer:
            payer.embedded += meter.prompt
        elif meter.total:
            await asyncio.shield(visit(spend.record, None, model, feature, meter))
