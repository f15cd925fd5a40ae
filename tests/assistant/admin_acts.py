"""Storing turns, and reading admin's lists."""

import csv
import io

from asgiref.sync import async_to_sync

from assistant.models import Conversation, Turn

CONVERSATIONS, GAPS, CALLS = (f"/admin/assistant/{m}/" for m in ("conversation", "gap", "toolcall"))
SOURCE = {"n": 1, "title": "Handbook", "url": None, "content": "It opens at nine."}


def asked(question, user=None, **fields):
    conversation = Conversation.objects.create(user=user, title=question[:80])
    return Turn.objects.create(conversation=conversation, question=question, **fields)


def rate(turn, rating, comment=""):
    turn.rating, turn.comment = rating, comment
    turn.save(update_fields=["rating", "comment"])


def listed(client, url, **query):
    return list(client.get(url, query).context["cl"].result_list)


def act(client, url, action, *rows, **extra):
    """Run a list's action on these rows, or on all of them."""
    chosen = {"_selected_action": [row.pk for row in rows] or [0], "select_across": int(not rows)}
    return client.post(url, {"action": action, "index": 0} | chosen | extra)


def exported(client, url):
    async def read(response):
        return b"".join([chunk async for chunk in response.streaming_content])

    data = async_to_sync(read)(act(client, url, "export"))
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
