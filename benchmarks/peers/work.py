"""The work that every peer is given: the prompt, a pgvector query, the HR queries, one turn."""

import json
import os

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Cast
from pgvector import HalfVector
from pgvector.django import CosineDistance, HalfVectorField

from assistant.contrib.hr import tools
from assistant.models import Conversation, Turn
from assistant.tools import ToolContext
from assistant.tools.results import jsonable
from knowledge.models import Collection, Fragment
from prompts.assembly import Layers, assemble
from prompts.guardrails import VISITOR

PASSAGES = int(os.environ["PASSAGES"])  # As much text as Parloir sends.


def system(user):
    return assemble(Layers(), "en", guardrail="" if user else VISITOR)


def query_text(question):
    return f"task: search result | query: {question}"


def nearest(vector, user):
    """The conditions and the cast are those of the vector indexes."""
    if user:
        readable = Q(id__gt=0, collection__in=Collection.objects.open_to(user.groups.all()))
    else:
        readable = Q(audience="public")
    visible = Fragment.objects.filter(readable, searchable=True, width__gt=-1, width__lte=768)
    column = Cast("embedding", HalfVectorField(dimensions=768))
    closest = visible.order_by(CosineDistance(column, HalfVector(vector)))
    rows = closest.values("title", "content")[:PASSAGES]
    return [{"n": n, **row} for n, row in enumerate(rows, 1)]


def attached(passages):
    return f"<passages>{json.dumps(passages, ensure_ascii=False)}</passages>"


def hr(name, user, **args):
    """The tool's own queries, with no row security, transaction or audit around them."""
    return jsonable(getattr(tools, name)(ToolContext(user, "en"), **args))


@transaction.atomic
def save(conversation, user, question, reply):
    Conversation.objects.create(pk=conversation, user=user, title=question[:80])
    return Turn.objects.create(conversation_id=conversation, question=question, reply=reply)
