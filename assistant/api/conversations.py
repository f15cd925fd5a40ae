"""Stores a rating, and its comment, on the turn itself."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from assistant.conversations import threads
from assistant.api.base import PublicView, StaffView, View
from assistant.api.limits import Limit
from assistant.database import visit
from assistant.models import Turn


class RatingSerializer(serializers.Serializer):
    conversation = serializers.UUIDField()
    turn = serializers.IntegerField()
    rating = serializers.ChoiceField([1, -1], allow_null=True, help_text="Null takes it back.")
    comment = serializers.CharField(
        max_length=1000, allow_blank=True, allow_null=True, required=False
    )


class Feedback(View):
    limit = Limit("feedback", "60/m")  # a thumb must not spend a question

    @extend_schema(request=RatingSerializer, responses={204: None})
    async def post(self, request: Request) -> HttpResponse:
        data = self.valid(RatingSerializer)
        conversation = threads.owned(self.asker.user).filter(pk=data["conversation"])
        turn = Turn.objects.filter(pk=data["turn"], conversation__in=conversation)
        rating = data["rating"] or None
        # A comment explains one rating, and goes with it.
        comment = (rating and data.get("comment")) or ""
        if not await visit(turn.update, rating=rating, comment=comment):
            raise NotFound()
        return HttpResponse(status=204)


class StaffFeedback(Feedback, StaffView):
    """Rate an answer in one of the user's conversations."""


class PublicFeedback(Feedback, PublicView):
    """Rate an answer in a visitor's conversation."""
