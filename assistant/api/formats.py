"""JSON in, and JSON out. `REST_FRAMEWORK` in settings names both classes."""

from collections.abc import Iterable
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request


class JSONParser(parsers.JSONParser):
    """Also refuses what could not be written out again: deep nesting, and lone surrogates."""

    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        try:
            data = super().parse(stream, *args, **kwargs)
            JSONRenderer().render(data)
        except (RecursionError, ValueError) as error:
            raise ParseError(f"JSON parse error - {type(error).__name__}") from None
        if data is None:
            raise ParseError("JSON parse error - expected an object")
        return data


class AlwaysJSON(DefaultContentNegotiation):
    """A client that accepts only events must still be told of an error."""

    def select_renderer(self, request: Request, renderers: Iterable[Any], *args: Any) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
