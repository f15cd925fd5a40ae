"""Writes a turn's digest each time that the turn is saved, and decides whether it is a gap."""

from typing import Any

from assistant.chat import retrieval, topics
from assistant.insights import grouping
from assistant.models import DEGRADED, Digest, Status, Turn

REPLIED = (Status.ANSWERED, Status.TRUNCATED, Status.QUOTED, Status.HANDED_OFF)


def write(instance: Turn, created: bool, **kwargs: Any) -> None:
    turn = instance
    just_arrived = created and turn.status == Status.STOPPED
    if just_arrived or turn.status in {Status.PERSON, Status.FORWARDED}:
        return
    topic, degraded = topics.normalise(turn.question), turn.status in DEGRADED
    staff = turn.conversation.user_id is not None
    wanting = _unanswered(turn) or turn.rating == -1
    is_gap = wanting and topic and not topics.is_small_talk(topic)
    fields: dict[str, Any] = {
        "created_at": turn.created_at,
        "staff": staff,
        "sourced": bool(turn.sources) and not degraded and turn.status != Status.CLOSEST,
        "degraded": degraded,
        "rating": turn.rating,
        "first_word_ms": turn.first_word_ms,
        "topic": topic,
        "gap_id": grouping.gap_for(topic, staff) if is_gap else None,
        "stems": grouping.stems(topic) if is_gap else None,
    }
    of = turn.conversation.assistant_id or 0  # deleted while it answered
    Digest.objects.bulk_create(
        [Digest(turn_id=turn.pk, conversation_id=turn.conversation_id, assistant=of, **fields)],
        update_conflicts=True,
        unique_fields=["turn"],
        update_fields=list(fields),
    )


def _unanswered(turn: Turn) -> bool:
    """It got a reply that rests on no source and no tool, and was not about a file of its own."""
    used_tool = any(step["ok"] and step["tool"] != retrieval.SEARCH for step in turn.steps)
    unsourced = turn.status in REPLIED and not (turn.sources or turn.actions or used_tool)
    return (unsourced or turn.status == Status.CLOSEST) and not turn.attachments
