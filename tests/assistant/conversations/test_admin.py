"""Searching and exporting conversations in admin."""

import csv
import io
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from assistant.conversations import admin, answers, records, spreadsheet
from assistant.models import Conversation, Status, ToolCall, Wording
from knowledge.models import Document
from tests.assistant.admin_acts import (
    CALLS,
    CONVERSATIONS,
    GAPS,
    SOURCE,
    act,
    asked,
    exported,
    listed,
)
from tests.knowledge.corpus import restricted


def titles(client, **query):
    return [conversation.title for conversation in listed(client, CONVERSATIONS, **query)]


def test_search_finds_any_question_an_answer_or_a_user(reader, ana):
    first = asked("Hello", reply="The car park is free.")
    first.conversation.turns.create(question="Où est la CRÈCHE ?")
    asked("怎么申请退货？", ana)
    assert titles(reader, q="creche où") == titles(reader, q="Car Park") == ["Hello"]
    assert titles(reader, q="退货") == titles(reader, q="Ana") == ["怎么申请退货？"]
    assert not titles(reader, q="%")
    assert reader.get(CONVERSATIONS, {"q": "a\0b"}).status_code < 500


def test_search_reaches_every_answer_that_the_reader_may_see(reader, editor, ana, monkeypatch):
    monkeypatch.setattr(answers, "REACH", (1, 2, 2**62))
    secret = Document.objects.create(title="Pay", collection=restricted("Board"))
    asked("Withheld", reply="Crèche bonus", origins=[secret.pk])
    for title, user in [("Oldest", None), ("Staff's", ana), ("Older", None)]:
        asked(title, user, reply="La **crèche** ferme. 可以退货吗")
    unfinished = asked("Latest", status=Status.STOPPED)
    answers.index_answers()
    unfinished.reply, unfinished.status = "La crèche ferme.", Status.ANSWERED
    unfinished.save()
    assert titles(editor, q="CRÈCHE") == ["Latest", "Older", "Oldest"]
    answers.index_answers()
    assert titles(reader, q="ferm creche") == ["Latest", "Older", "Staff's", "Oldest"]
    assert titles(editor, q="退货") == ["Older", "Oldest"]
    assert not titles(reader, q="bonus") and not titles(reader, q="' | !:* \\")
    Conversation.objects.all().delete()
    assert not Wording.objects.exists()


def test_a_search_with_too_many_matches_says_so_and_filters_first(editor, monkeypatch):
    monkeypatch.setattr(records, "MATCHES", 1)
    asked("Parking 1", rating=-1)
    asked("Parking 2")
    assert "Only the latest 1 matches" in editor.get(CONVERSATIONS, {"q": "parking"}).text
    assert titles(editor, q="parking", answers="disliked") == ["Parking 1"]


def test_filters(reader, ana):
    asked("Liked", ana, rating=1)
    asked("Down", status=Status.UNAVAILABLE)
    assert titles(reader, by="staff") == titles(reader, answers="liked") == ["Liked"]
    assert titles(reader, by="visitors") == titles(reader, answers="degraded") == ["Down"]


def test_a_conversation_shows_its_steps_sources_and_prompt_version_as_text(editor):
    step = {"tool": "search_knowledge", "args": {"query": "<b>hours"}, "ok": True, "result": {}}
    turn = asked("<b>Hours?", steps=[step], sources=[SOURCE], prompt_version=7, comment="<b>")
    page = editor.get(f"{CONVERSATIONS}{turn.conversation_id}/change/").text
    for part in ("search_knowledge", "It opens at nine.", "/prompt/version/7/", "&lt;b&gt;Hours?"):
        assert part in page
    assert "<b>" not in page


def test_deleting_a_selection_asks_first_and_has_a_limit(admin_with, monkeypatch):
    monkeypatch.setattr(admin, "DELETED_AT_ONCE", 1)
    client, kept = admin_with("view_conversation", "delete_conversation"), asked("Kept")
    chosen = asked("Gone").conversation
    act(client, CONVERSATIONS, "delete_selected", post="yes")
    assert "Gone" in act(client, CONVERSATIONS, "delete_selected", chosen).text
    act(client, CONVERSATIONS, "delete_selected", chosen, post="yes")
    assert Conversation.objects.get() == kept.conversation


def test_the_export_has_a_row_for_each_turn(editor, monkeypatch):
    monkeypatch.setattr(spreadsheet, "BATCH", 1)
    asked('=HYPERLINK("x")', rating=-1, reply="Цаг,\nхуваарь", sources=[SOURCE])
    asked("Other")
    other, row = exported(editor, CONVERSATIONS)
    assert (row["question"], row["reply"]) == ('\'=HYPERLINK("x")', "Цаг,\nхуваарь")
    assert (row["rating"], row["sources"], other["question"]) == ("-1", "Handbook", "Other")


def test_each_export_follows_its_list_s_order(reader):
    for ms, question in [(2, "Bikes?"), (3, "Dogs?"), (1, "Wifi?"), (4, "Dogs?")]:
        turn = asked(question)
        ToolCall.objects.create(turn=turn, tool="t", outcome="ok", duration_ms=ms)
    Conversation.objects.get(title="Bikes?").turns.create(question="Thanks")

    def column(url, name):
        return " ".join(row[name] for row in exported(reader, url))

    assert column(CONVERSATIONS, "question") == "Dogs? Wifi? Dogs? Bikes? Thanks"
    assert column(f"{CONVERSATIONS}?o=4", "question") == "Bikes? Thanks Dogs? Wifi? Dogs?"
    assert column(f"{GAPS}?o=5", "question") == "Bikes? Wifi? Dogs?"
    assert column(f"{CALLS}?o=6", "ms") == "1 2 3 4"


def test_a_list_is_exported_as_a_list():
    exported = spreadsheet.text([["- Lyon\n  + RTT\n-5"]])
    assert exported == '"* Lyon\n  * RTT\n\'-5"\r\n'


@given(st.lists(st.text('=+-@;,"\t\r\n a'), min_size=1, max_size=3))
def test_no_cell_is_a_formula_whatever_the_separator(cells):
    for separator in ",;\t":
        file = io.StringIO(spreadsheet.text([cells]), newline="")
        for row in csv.reader(file, delimiter=separator):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


def test_the_audit_list_is_read_only_and_shows_a_lapsed_confirmation(admin_with):
    client = admin_with(*(f"{verb}_toolcall" for verb in ("view", "add", "change", "delete")))
    past = timezone.now() - timedelta(minutes=1)
    call = ToolCall.objects.create(tool="get_server_time", outcome="pending", expires_at=past)
    for page in ("add/", f"{call.pk}/change/", f"{call.pk}/delete/"):
        assert client.post(CALLS + page, {"post": "yes"}).status_code == 403
    assert listed(client, CALLS, q="server") == listed(client, CALLS, outcome="expired") == [call]
    assert not listed(client, CALLS, outcome="pending")
    assert exported(client, CALLS)[0]["outcome"] == "expired"


@pytest.mark.parametrize("stored", ["pending", "unknown"])
def test_a_call_runs_until_its_time_is_up_and_only_then_is_unknown(reader, stored):
    soon = timezone.now() + timedelta(minutes=1)
    call = ToolCall.objects.create(outcome=stored, idempotency_key=uuid4(), running_until=soon)
    assert '<span class="badge running">Running' in reader.get(CALLS, {"outcome": "running"}).text
    ToolCall.objects.update(running_until=call.created_at)
    assert listed(reader, CALLS, outcome="unknown") == [call]


@pytest.mark.parametrize("url", ["/admin/", CONVERSATIONS, GAPS, CALLS])
def test_queries_do_not_grow_with_the_turns(reader, ana, url):
    counts = []
    for size in (1, 6):
        for n in range(size):
            turn = asked(f"Question {n}", ana)
            ToolCall.objects.create(turn=turn, user=ana, username="ana", tool="t", outcome="ok")
        with CaptureQueriesContext(connection) as queries:
            assert reader.get(url).status_code == 200
            counts.append(len(queries))
    assert counts[0] == counts[1]
