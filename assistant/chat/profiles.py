"""All that differs between answering staff and answering visitors."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.conf import settings
from django.contrib.auth.models import User

from assistant.tools.definition import Tool
from assistant.tools.offers import offer
from knowledge.models import Audience
from prompts import guardrails

STAFF_HISTORY = 20
VISITOR_HISTORY = 6


@dataclass(frozen=True)
class Profile:
    audience: Audience
    model_calls: int
    history: int  # messages
    guardrail: str = ""
    identity: str = ""
    tools: Mapping[str, Tool] = field(default_factory=dict)  # besides search_knowledge


async def staff(user: User) -> Profile:
    offered = await offer(user)
    return Profile(
        Audience.STAFF,
        settings.PARLOIR_MODEL_CALLS_STAFF,
        STAFF_HISTORY,
        identity=offered.identity,
        tools=offered.tools,
    )


def visitor() -> Profile:
    """Takes no user and reads no registry: there is no way from here to a staff tool."""
    return Profile(
        Audience.PUBLIC, settings.PARLOIR_MODEL_CALLS_PUBLIC, VISITOR_HISTORY, guardrails.VISITOR
    )
