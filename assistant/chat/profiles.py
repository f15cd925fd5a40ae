"""All that an answer depends on besides its question: what its assistant and its asker allow."""

from dataclasses import dataclass, field, replace

from django.conf import settings
from django.contrib.auth.models import User

from assistant.chat.assistants import Setup
from assistant.database import visit
from assistant.tools.mcp import remote
from assistant.tools.offers import Offer, offer
from knowledge.access import Access
from prompts import guardrails
from prompts.assembly import Layers


@dataclass(frozen=True)
class Profile:
    access: Access
    layers: Layers
    model_calls: int
    capped: bool  # a daily cap or the budget is reached, so no model may be called
    guardrail: str = ""
    offer: Offer = field(default_factory=Offer)  # the tools besides search_knowledge
    model: str = ""  # the assistant's own, if it has one
    groups: frozenset[str] = frozenset()  # the names of the user's
    assistant: int | None = None  # its id, under which what is spent is counted


async def profile_of(user: User | None, setup: Setup, *, capped: bool = False) -> Profile:
    calls = settings.PARLOIR_MODEL_CALLS_STAFF if user else settings.PARLOIR_MODEL_CALLS_PUBLIC
    assistant = setup.assistant
    profile = Profile(
        setup.access, setup.layers, calls, capped, model=assistant.model, assistant=assistant.pk
    )
    if user is None:  # the tool registry is never read for a visitor
        return replace(profile, guardrail=guardrails.VISITOR)
    served = await visit(remote.offered, user, setup.assistant.pk) if setup.has_mcp else []
    return replace(profile, offer=await offer(user, setup.tools, served), groups=setup.groups)
