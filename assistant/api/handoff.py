"""The "Talk to a person" button, and the form in which a visitor leaves an address."""

from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from assistant.conversations import threads
from assistant.api.base import PublicView, StaffView, View
from assistant.api.errors import json_response
from assistant.api.limits import Limit
from assistant.database import visit
from assistant.handoff.opening import open_handoff
from assistant.models import Handoff


class StaffHandoffSerializer(serializers.Serializer):
    conversation = serializers.UUIDField()


class VisitorHandoffSerializer(StaffHandoffSerializer):
    email = serializers.EmailField(max_length=254)

    def validate_email(self, email: str) -> str:
        # Mail software decodes these, so the reply could go elsewhere than the inbox shows.
        if "=?" in email or '"' in email:
            self.fields["email"].fail("invalid")
        return email


class OpenedSerializer(serializers.Serializer):
    handoff = serializers.CharField(help_text="Always `open`.")


class AskForPerson(View):
    shape: type[serializers.Serializer]

    async def post(self, request: Request) -> HttpResponse:
        data = self.valid(self.shape)
        if not await visit(self._open, data["conversation"], data.get("email", "")):
            raise NotFound()
        return json_response({"handoff": Handoff.State.OPEN.value})

    def _open(self, id: UUID, email: str) -> bool:
        owned = threads.owned(self.asker.user).filter(pk=id).exists()
        return owned and open_handoff(id, Handoff.Reason.ASKED, email)


@extend_schema(request=StaffHandoffSerializer, responses=OpenedSerializer)
class StaffHandoff(AskForPerson, StaffView):
    """Hand one of the user's conversations over to a person."""

    shape = StaffHandoffSerializer
    limit = Limit("handoff", "PARLOIR_RATE_STAFF")


@extend_schema(request=VisitorHandoffSerializer, responses=OpenedSerializer)
class PublicHandoff(AskForPerson, PublicView):
    """Hand a visitor's conversation over to a person, who will reply to `email`."""

    shape = VisitorHandoffSerializer
    limit = Limit("handoff", "PARLOIR_RATE_PUBLIC")
