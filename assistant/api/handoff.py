"""Asking for a person, leaving an address, and going back to the assistant."""

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from assistant.api.base import PublicView, View, validated
from assistant.api.fields import AssistantField, accepted_language
from assistant.api.limits import Limit
from assistant.chat import assistants
from assistant.handoff.opening import leave, open_handoff
from assistant.models import Conversation, Handoff


class StaffHandoffSerializer(serializers.Serializer):
    conversation = serializers.UUIDField(required=False, help_text="Without one, one is started.")
    assistant = AssistantField()


class VisitorHandoffSerializer(StaffHandoffSerializer):
    email = serializers.EmailField(max_length=254)
    forward = serializers.BooleanField(
        allow_null=True, default=None, help_text="Whether an open hand-off now takes the messages."
    )

    def validate_email(self, email: str) -> str:
        # Mail software decodes these, so the reply could go elsewhere than the inbox shows.
        if "=?" in email or '"' in email:
            self.fields["email"].fail("invalid")
        return email


class OpenedSerializer(serializers.Serializer):
    handoff = serializers.CharField(help_text="Always `open`.")
    conversation = serializers.UUIDField(required=False, help_text="If this request started it.")


class LeavingSerializer(serializers.Serializer):
    conversation = serializers.UUIDField()


@extend_schema(request=StaffHandoffSerializer, responses=OpenedSerializer)
class AskForPerson(View):
    """Hand one of the user's conversations over to a person."""

    shape = StaffHandoffSerializer
    limit = Limit("handoff", "PARLOIR_RATE_STAFF")

    @transaction.atomic
    def post(self, request: Request) -> Response:
        data, body = validated(request, self.shape), {"handoff": Handoff.State.OPEN.value}
        if id := data.get("conversation"):
            get_object_or_404(self.conversations(), pk=id)
        else:
            id = self._start(data.get("assistant") or "").pk
            body["conversation"] = str(id)
        if not open_handoff(id, Handoff.Reason.ASKED, data.get("email", ""), data.get("forward")):
            raise NotFound
        return Response(body)

    def _start(self, slug: str) -> Conversation:
        return Conversation.objects.create(
            user=self.asker.user,
            assistant=assistants.named(self.asker, slug).assistant,
            title=_("Talk to a person"),
            lang=accepted_language(self.request),
        )


@extend_schema(request=VisitorHandoffSerializer, responses=OpenedSerializer)
class PublicAskForPerson(PublicView, AskForPerson):
    """Hand a visitor's conversation over to a person, who will reply to `email`."""

    shape = VisitorHandoffSerializer
    limit = Limit("handoff", "PARLOIR_RATE_PUBLIC")


class BackToAssistant(View):
    """Close the conversation's hand-off, so that the assistant answers again."""

    limit = Limit("handoff-close", "60/m")

    @extend_schema(request=LeavingSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        id = validated(request, LeavingSerializer)["conversation"]
        leave(get_object_or_404(self.conversations(), pk=id))
        return Response(status=204)


class PublicBackToAssistant(PublicView, BackToAssistant):
    """The same, for a visitor."""

    limit = BackToAssistant.limit
