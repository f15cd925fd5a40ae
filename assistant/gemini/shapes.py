"""The parts of Gemini's responses that are read: a response of another shape fails cleanly."""

from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from assistant.llm.errors import Transient
from assistant.llm.messages import Json
from assistant.llm.meter import MOST_TOKENS


class FunctionCall(TypedDict, total=False):
    name: str
    id: str | None


class Blob(TypedDict, total=False):
    mimeType: str
    data: str


class Part(TypedDict, total=False):
    text: str | None
    functionCall: FunctionCall | None
    inlineData: Blob


class Content(TypedDict, total=False):
    parts: list[Part] | None


class Candidate(TypedDict, total=False):
    content: Content | None
    finishReason: str | None


class Share(TypedDict, total=False):
    modality: str | None
    tokenCount: int | None


class Usage(TypedDict, total=False):
    promptTokenCount: int | None
    candidatesTokenCount: int | None
    thoughtsTokenCount: int | None
    cachedContentTokenCount: int | None
    promptTokensDetails: list[Share] | None
    cacheTokensDetails: list[Share] | None


class Statistics(TypedDict, total=False):
    token_count: Annotated[float, Field(ge=0, le=MOST_TOKENS)]


class Embedding(TypedDict, total=False):
    values: list[float]
    statistics: Statistics


class Prediction(TypedDict, total=False):
    embeddings: Embedding


class Event(TypedDict, total=False):
    candidates: list[Candidate] | None
    promptFeedback: dict[str, Any] | None
    usageMetadata: Usage | None
    embedding: Embedding
    embeddings: list[Embedding] | None
    predictions: list[Prediction]


class Detail(TypedDict, total=False):
    violations: list[dict[str, Any]]


class Error(TypedDict, total=False):
    details: list[Detail] | None


_events, _error = TypeAdapter(list[Event]), TypeAdapter(Error)


def check(events: list[Json]) -> None:
    try:
        _events.validate_python(events, strict=True)
    except ValidationError:  # its message would quote the response
        raise Transient("Gemini's response has an unexpected shape.") from None


def error_object(value: Any) -> Json:
    """Empty if it is not one of Google's."""
    try:
        _error.validate_python(value, strict=True)
    except ValidationError:
        return {}
    return value
