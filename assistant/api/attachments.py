"""Uploading a file for a question to come, and withdrawing it."""

from threading import BoundedSemaphore
from typing import cast
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assistant.api.base import View, validated
from assistant.api.errors import RETRY_SECONDS, Refusal
from assistant.api.fields import UploadField
from assistant.api.limits import Limit
from assistant.api.openapi import error_response
from assistant.chat.attachments import keeping, reading
from assistant.models import Attachment
from knowledge.importing import limits
from knowledge.importing.blocks import Piece
from knowledge.importing.formats import media_type_of, reader_for
from knowledge.importing.limits import Refused
from knowledge.importing.reading import File

PATIENCE = 20  # seconds that a file waits for a reader

_readers = BoundedSemaphore(limits.READERS)  # each may take a core and gigabytes


class UploadSerializer(serializers.Serializer):
    file = UploadField()


class AttachmentSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="For a question's `attachments`.")
    name = serializers.CharField()
    digest = serializers.CharField(help_text="The file's SHA-256.")
    long = serializers.BooleanField(help_text="It is searched, since it cannot be given whole.")
    unread = serializers.CharField(allow_blank=True, help_text="What could not be read.")


class Attachments(View):
    limit = Limit("attachments", "60/m")  # a file must not spend a question
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=UploadSerializer,
        responses={
            201: AttachmentSerializer,
            400: error_response("The file cannot be read, or has too much text."),
            413: error_response("The file is over 25 MB, or the user has no room."),
            415: error_response(
                "The body is not a form, or the name is not that of a supported file."
            ),
        },
    )
    def post(self, request: Request) -> Response:
        """Read a file, and keep it for a day or until a question takes it."""
        user, upload = cast(User, request.user), validated(request, UploadSerializer)["file"]
        try:
            reader_for(media_type_of(upload.name))
        except Refused as refusal:
            raise Refusal(415, str(refusal)) from None
        try:
            limits.check_size(upload.size)
        except Refused as refusal:
            raise Refusal(413, str(refusal)) from None
        if not keeping.has_room(user):
            raise Refusal(
                413, _("You have no room for more files. Delete conversations that have some.")
            )
        pictures = reading.sees_pictures(user)
        connection.close()  # reading may take minutes
        if not _readers.acquire(timeout=PATIENCE):
            raise Refusal(503, _("The assistant is at capacity."), RETRY_SECONDS)
        try:
            file = reading.read(user, File.named(upload.name, upload.read()), pictures=pictures)
        except Refused as refusal:
            raise Refusal(400, str(refusal)) from None
        finally:
            _readers.release()
        keeping.add(file)
        size = reading.size(Piece(**each) for each in file.pieces)
        about = {"id": file.pk, "name": file.name, "digest": file.digest, "unread": file.unread}
        return Response(about | {"long": size > settings.PARLOIR_ATTACHMENT_CHARACTERS}, 201)


class UnsentAttachment(View):
    limit = Attachments.limit

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Withdraw a file that was not sent. One that was sent goes with its conversation."""
        Attachment.objects.filter(pk=id, user=cast(User, request.user), conversation=None).delete()
        return Response(status=204)
