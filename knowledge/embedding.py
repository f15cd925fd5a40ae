"""What an embedder is, and the one that settings choose."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
import orjson
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string
from numpy.typing import ArrayLike

from knowledge.models import DIMENSIONS


class EmbeddingError(Exception):
    """No vectors this time. The message says why, and admins see it."""


class TextRefused(EmbeddingError):
    """Asking again for the same texts would not help."""


class Embedder(Protocol):
    """Gives a row of at most 768 numbers for each text, or raises `EmbeddingError`."""

    @property
    def model(self) -> str:
        """Vectors are compared only when this name is the same."""

    async def queries(self, texts: Sequence[str]) -> ArrayLike: ...

    async def passages(self, titles: Sequence[str], contents: Sequence[str]) -> ArrayLike: ...


def embedder() -> Embedder | None:
    name = settings.PARLOIR_EMBEDDER
    if name == "none":
        return None
    if name not in settings.PARLOIR_EMBEDDERS:
        choices = ", ".join([*settings.PARLOIR_EMBEDDERS, "none"])
        raise ImproperlyConfigured(f"PARLOIR_EMBEDDER must be one of: {choices}.")
    return _load(settings.PARLOIR_EMBEDDERS[name])


def literal(vector: ArrayLike) -> str:
    """A vector as PostgreSQL reads it.

    Scaling and padding with zeros keep cosines. Whole numbers up to 2,048 are exact in half
    precision, and much quicker to write and to read than fractions.
    """
    values = np.asarray(vector, np.float32)
    whole = np.zeros(DIMENSIONS, np.int32)
    whole[: len(values)] = np.rint(values * (2048 / np.abs(values).max()))
    return orjson.dumps(whole, option=orjson.OPT_SERIALIZE_NUMPY).decode()


@cache
def _load(path: str) -> Embedder:
    return import_string(path)()
