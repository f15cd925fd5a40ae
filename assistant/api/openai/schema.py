"""The part of OpenAI's responses that is sent here, as the OpenAPI schema describes it."""

from dataclasses import dataclass
from typing import Literal

from drf_spectacular.utils import OpenApiResponse
from pydantic import BaseModel


@dataclass(frozen=True)
class ChoiceMessage:
    role: Literal["assistant"]
    content: str
    refusal: None


@dataclass(frozen=True)
class Choice:
    index: int
    message: ChoiceMessage
    logprobs: None
    finish_reason: Literal["stop", "length", "content_filter"]


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class ChatCompletion(BaseModel):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[Choice]
    usage: Usage


class Model(BaseModel):
    """An assistant. Its `id` is its slug."""

    id: str
    name: str
    object: Literal["model"]
    created: int
    owned_by: str


class ModelList(BaseModel):
    object: Literal["list"]
    data: list[Model]


CHUNK = {
    "type": "object",
    "description": "With `stream`: one event. Its data is a `chat.completion.chunk`, an error, or "
    "the final `[DONE]`.",
    "properties": {"data": {"type": "string"}},
}
COMPLETION = {
    (200, "application/json"): ChatCompletion,
    (200, "text/event-stream"): OpenApiResponse(CHUNK),
}
