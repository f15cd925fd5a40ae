"""A stored answer is as restricted as the passages that it drew on are now.

Those are the ones given to the model with its question, cited or not, or with one before it.
"""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, Q, QuerySet, Value
from django.utils.translation import gettext as _

from assistant.models import Turn
from knowledge.access import drawn_from_beyond, drawn_from_outside
from knowledge.models import Collection


def from_owner(user: User | None) -> Exists:
    """The condition for a turn to be withheld from the person who asked, or from a visitor."""
    return drawn_from_outside(Collection.objects.read_by(user), "origins")


def from_model(user: User | None, within: frozenset[int] | None) -> Q:
    """The same for the model, which also loses what its assistant may no longer read."""
    hidden = Q(from_owner(user))
    return hidden if within is None else hidden | drawn_from_beyond(within, "origins")


def in_admin(user: Any) -> Exists | Value:
    """The same for a turn or a tool call in admin, where superusers see every collection."""
    return Value(False) if user.is_superuser else from_owner(user)


def screened(turns: QuerySet[Turn], withheld: Exists | Value) -> list[Turn]:
    """For showing, never for saving: one that is withheld keeps its question and no answer."""
    found: list[Any] = list(turns.annotate(withheld=withheld))
    for turn in found:
        if turn.withheld:
            turn.reply = _("This answer is hidden: it drew on documents that you may not read.")
            turn.html, turn.sources, turn.steps, turn.actions = "", [], [], []
    return found
