"""Opens a conversation's one hand-off."""

from uuid import UUID

from assistant.models import Handoff


def open_handoff(conversation: UUID, reason: Handoff.Reason) -> None:
    Handoff.objects.update_or_create(
        conversation_id=conversation,
        defaults={"state": Handoff.State.OPEN},
        create_defaults={"reason": reason},
    )
