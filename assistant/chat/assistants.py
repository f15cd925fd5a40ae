"""Finds the assistant that is asked, with all that an answer needs of it, in one query."""

from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import Group, User

from assistant.chat.errors import Closed, Mismatch, NotFound, WrongSite
from assistant.chat.question import Asker
from assistant.models import Assistant, Conversation
from knowledge.access import Access
from knowledge.models.collections import READ_BY_USER
from prompts.assembly import Layers
from prompts.models import DEFAULT_ASSISTANT

# Every question runs it, at a fraction of the ORM's cost.
_SELECT = f"""
    SELECT a.*,
        ARRAY(SELECT ARRAY[layer, text, version::text] FROM ai_prompts WHERE assistant_id = a.id)
            AS prompt_rows,
        ARRAY(SELECT collection_id FROM assistant_assistant_collections WHERE assistant_id = a.id)
            AS collection_ids,
        ARRAY(SELECT name FROM assistant_assistant_groups JOIN auth_group g ON g.id = group_id
            WHERE assistant_id = a.id) AS group_names,
        EXISTS(SELECT FROM assistant_mcptool_assistants WHERE assistant_id = a.id) AS has_mcp,
        ARRAY(SELECT name FROM auth_user_groups JOIN auth_group g ON g.id = group_id
            WHERE user_id = %s) AS user_groups,
        ARRAY({READ_BY_USER}) AS readable
    FROM assistant_assistant a WHERE {{}} ORDER BY a.id
"""


@dataclass(frozen=True)
class Setup:
    """An assistant as it stands now, for one user or for visitors. None means all."""

    assistant: Assistant
    layers: Layers
    collections: frozenset[int] | None
    access: Access  # what the user may read of those
    tools: frozenset[str] | None
    groups: frozenset[str]  # the user's
    admitted: bool
    has_mcp: bool  # whether it is worth looking for MCP tools

    @property
    def usable(self) -> bool:
        return self.admitted and self.assistant.enabled


def open_to(user: User) -> list[Assistant]:
    return [setup.assistant for setup in _select(user, "true") if setup.usable]


def by_id(user: User | None, pk: int | None) -> Setup | None:
    """Whether or not it is usable."""
    return next(iter(_select(user, "a.id = %s", pk)), None)


def for_member(groups: list[Group], pk: int | None) -> Setup | None:
    """The same for any staff member who is in these groups and no others."""
    if not (setup := by_id(None, pk)):
        return None
    names = frozenset(group.name for group in groups)
    access = Access.of_groups(groups, setup.collections)
    return replace(setup, access=access, groups=names, admitted=_admits(setup.assistant, names))


def named(asker: Asker, slug: str) -> Setup:
    """With no slug, the default one. One that the asker may not use does not exist."""
    test, key = ("slug = %s", slug) if slug else ("a.id = %s", DEFAULT_ASSISTANT)
    for setup in _select(asker.user, test, key):
        if setup.usable:
            return _on_site(setup, asker)
    raise NotFound


def of_conversation(asker: Asker, conversation: Conversation, slug: str) -> Setup:
    """No other ever takes a conversation over."""
    setup = by_id(asker.user, conversation.assistant_id)
    if not (setup and setup.usable):
        raise Closed
    if slug and slug != setup.assistant.slug:
        raise Mismatch
    return _on_site(setup, asker)


def _on_site(setup: Setup, asker: Asker) -> Setup:
    if asker.site and asker.site not in setup.assistant.allowed_sites:
        raise WrongSite(asker.site)
    return setup


def _select(user: User | None, test: str, *values: object) -> list[Setup]:
    rows: Any = Assistant.objects.raw(_SELECT.format(test), [user and user.pk] * 2 + [*values])
    setups = []
    for row in rows:
        groups = frozenset(row.user_groups)
        within = _chosen(row.collection_ids, row.all_collections)
        setups.append(
            Setup(
                row,
                Layers.of((layer, text, int(version)) for layer, text, version in row.prompt_rows),
                within,
                Access.of_staff(row.readable, within) if user else Access.of(None, within),
                _chosen(row.tools, row.all_tools),
                groups,
                _admits(row, groups) if user else row.public,
                row.has_mcp,
            )
        )
    return setups


def _admits(row: Any, groups: frozenset[str]) -> bool:
    allowed = _chosen(row.group_names, row.all_staff)
    return allowed is None or bool(allowed & groups)


def _chosen(items: list, everything: bool) -> frozenset | None:
    return None if everything and not items else frozenset(items)
