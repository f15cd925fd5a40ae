"""Fields that several requests share."""

import base64
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation.trans_real import parse_accept_lang_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from assistant.llm import Audio
from prompts import languages

AUDIO_TYPES = ("webm", "ogg", "wav", "mpeg", "mp3", "mp4", "m4a", "aac", "flac")


class LanguageField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        if code := languages.normalise(super().to_internal_value(data)):
            return code
        choices = ", ".join(languages.NAMES)
        raise serializers.ValidationError(_("Use one of: %(choices)s.") % {"choices": choices})


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    """The schema would describe DRF's own as it is in a response: an address."""


class AssistantField(serializers.CharField):
    def __init__(self) -> None:
        hint = "An assistant's slug. Without one, the conversation's assistant or the default."
        super().__init__(
            max_length=50, required=False, allow_blank=True, allow_null=True, help_text=hint
        )


def accepted_language(request: HttpRequest) -> str:
    accepted = parse_accept_lang_header(request.META.get("HTTP_ACCEPT_LANGUAGE", ""))
    codes = (languages.normalise(tag) for tag, _quality in accepted)
    return next(filter(None, codes), languages.DEFAULT)


class AudioField(serializers.Serializer):
    mime = serializers.CharField(max_length=100, help_text=f"audio/ and one of {AUDIO_TYPES}.")
    data = serializers.CharField(help_text="The clip, in base64.")  # type: ignore[assignment]

    def __init__(self, max_length: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_length = max_length
        self.fields["data"].validators = []  # they read it letter by letter; base64 is stricter

    def validate_mime(self, mime: str) -> str:
        kind, _slash, subtype = mime.partition(";")[0].strip().lower().partition("/")
        subtype = subtype.removeprefix("x-")
        if kind != "audio" or subtype not in AUDIO_TYPES:
            choices = ", ".join(f"audio/{name}" for name in AUDIO_TYPES)
            message = _("Unsupported audio type. Use one of: %(choices)s.")
            raise serializers.ValidationError(message % {"choices": choices})
        return f"audio/{subtype}"

    def validate_data(self, data: str) -> str:
        if len(data) > self.max_length:
            message = _("The clip is too long: at most %(limit)s characters of base64.")
            raise serializers.ValidationError(message % {"limit": self.max_length})
        try:
            base64.b64decode(data, validate=True)
        except ValueError:
            raise serializers.ValidationError(_("The clip is not valid base64.")) from None
        return data

    def validate(self, attrs: dict[str, str]) -> Audio:
        return Audio(**attrs)
