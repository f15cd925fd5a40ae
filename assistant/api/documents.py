"""Pushing and withdrawing one document by its key: as text in JSON, or as a file."""

from pathlib import PurePath
from typing import Any, cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied as Forbidden
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from assistant.api.base import View
from assistant.api.errors import Refusal
from assistant.api.fields import UploadField
from assistant.api.formats import JSONParser
from assistant.api.limits import Limit
from assistant.api.openapi import error_response
from knowledge.importing import limits
from knowledge.importing.formats import FORMATS, media_type_of, reader_for
from knowledge.importing.limits import Refused
from knowledge.importing.reading import File
from knowledge.importing.text import one_line, web_address
from knowledge.models import Audience, Collection, ImportStatus
from knowledge.sources import push
from knowledge.tasks import schedule_embedding

LONGEST_KEY = 500
NEEDED = {"PUT": ("add", "change"), "DELETE": ("delete",)}


class AboutSerializer(serializers.Serializer):
    title = serializers.CharField(
        required=False, max_length=200, help_text="A file's own title comes first."
    )
    url = serializers.CharField(required=False, max_length=2000, help_text="What citations open.")
    audience = serializers.ChoiceField(
        Audience.values,
        required=False,
        help_text="By default a new document is for staff, and a known one keeps its audience.",
    )
    collection = serializers.CharField(required=False, max_length=100, help_text="Its name.")

    def validate_url(self, url: str) -> str:
        if not web_address(url):
            raise ValidationError(_("Enter a valid URL."))
        return web_address(url)

    def validate_collection(self, name: str) -> Collection:
        shown = Collection.objects.shown_to(self.context["user"])
        if not (collection := shown.filter(name__iexact=name).first()):
            raise ValidationError(_("No collection has this name."))
        return collection


class PushedTextSerializer(AboutSerializer):
    text = serializers.CharField(help_text="Plain text or Markdown.")

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        fields["text"].validators = []  # They read it letter by letter, and the reader cleans it.
        return fields


class PushedFileSerializer(AboutSerializer):
    file = UploadField()


class PushedSerializer(serializers.Serializer):
    key = serializers.CharField()
    status = serializers.CharField(help_text="`added`, `replaced`, `unchanged` or `kept`.")
    title = serializers.CharField()
    audience = serializers.CharField()
    collection = serializers.CharField()
    fragments = serializers.IntegerField()
    warning = serializers.CharField(allow_blank=True, help_text="What was left out or is hidden.")


class MayPush(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        verbs = NEEDED.get(str(request.method), ())
        names = [f"knowledge.{verb}_document" for verb in verbs]
        return request.user.is_authenticated and request.user.has_perms(names)


FORBIDDEN = error_response(
    "The user lacks a permission on documents, or may not edit the collection."
)


class PushedDocument(View):
    limit = Limit("push", "600/m")
    permission_classes = [MayPush]
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(
        parameters=[AboutSerializer],
        request={
            "application/json": PushedTextSerializer,
            "multipart/form-data": PushedFileSerializer,
            "application/octet-stream": OpenApiTypes.BINARY,
        },
        responses={
            200: PushedSerializer,
            201: PushedSerializer,
            400: error_response("A field is invalid, or the file cannot be read."),
            403: FORBIDDEN,
            413: error_response("The file is over 25 MB, or the JSON is over 1 MiB."),
            415: error_response("Neither the media type nor the name is that of a supported file."),
        },
    )
    def put(self, request: Request, key: str) -> Response:
        """Add or replace a document. Repeating the request changes nothing."""
        user = cast(User, request.user)
        file, about = _sent(request, _checked(key))
        try:
            stored = push.put(
                user,
                key,
                file,
                about.get("url", ""),
                about.get("audience"),
                about.get("collection"),
            )
        except Refused as refusal:
            raise Refusal(400, str(refusal)) from None
        if stored.status != ImportStatus.UNCHANGED:
            schedule_embedding()
        document = stored.document
        body = {
            "key": key,
            "status": stored.status,
            "title": document.title,
            "audience": document.audience,
            "collection": document.collection.name,
            "fragments": document.fragments.count(),
            "warning": stored.warning,
        }
        return Response(body, 201 if stored.status == ImportStatus.ADDED else 200)

    @extend_schema(
        responses={204: None, 400: error_response("The key is invalid."), 403: FORBIDDEN}
    )
    def delete(self, request: Request, key: str) -> Response:
        """Withdraw a document. A key that has none is no error."""
        push.withdraw(cast(User, request.user), _checked(key))
        return Response(status=204)

    def handle_exception(self, exc: Exception) -> Response:
        denied = isinstance(exc, Forbidden)
        return super().handle_exception(PermissionDenied(str(exc)) if denied else exc)


def _checked(key: str) -> str:
    if len(key.encode()) > LONGEST_KEY or not key.isprintable():
        raise ValidationError({"key": [f"A key is printable text of up to {LONGEST_KEY} bytes."]})
    return key


def _sent(request: Request, key: str) -> tuple[File, dict[str, Any]]:
    """The file, and what is said about it in the body or else in the query."""
    media_type = request.content_type.partition(";")[0].strip().lower()

    def fields(shape: type[AboutSerializer], body: Any) -> dict[str, Any]:
        if isinstance(body, dict):
            body = request.query_params.dict() | dict(body.items())
        return shape(context={"user": request.user}).run_validation(body)

    if media_type == "application/json":
        about = fields(PushedTextSerializer, request.data)
        file = push.text_file(key, one_line(about.get("title", "")), about["text"])
    else:
        if media_type == "multipart/form-data":
            about = fields(PushedFileSerializer, request.data)
            stream, name = about["file"], about["file"].name
            media_type = media_type_of(name) or stream.content_type
        else:
            about, stream, name = fields(AboutSerializer, {}), request.stream, key
        media_type = media_type if media_type in FORMATS else media_type_of(key)
        try:
            reader_for(media_type)
        except Refused as refusal:
            raise Refusal(415, str(refusal)) from None
        data = stream.read(limits.FILE_BYTES + 1) if stream else b""
        file = File(
            data, media_type, about.get("title") or PurePath(name).stem, PurePath(name).name
        )
    try:
        limits.check_size(len(file.data))
    except Refused as refusal:
        raise Refusal(413, str(refusal)) from None
    return file, about
