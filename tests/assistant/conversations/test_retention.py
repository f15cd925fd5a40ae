"""What is forgotten, and when."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from procrastinate.contrib.django import app

from assistant.conversations import retention
from assistant.handoff.opening import open_handoff
from assistant.models import Conversation, Handoff, ToolCall, Turn, Usage


@pytest.fixture
def ana(db):
    return User.objects.create(username="ana")


def idle(days, title="", user=None):
    last = timezone.now() - timedelta(days=days)
    started = last - timedelta(days=400)
    kept = Conversation.objects.create(title=title, user=user, created_at=started, updated_at=last)
    return kept.turns.create(question=title)


def left():
    retention.forget()
    return set(Turn.objects.values_list("question", flat=True))


def test_by_default_visitors_go_30_days_after_their_last_message_and_staff_stay(ana, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    for _ in range(5):
        idle(30.1, "old")
    idle(29.9, "recent"), idle(3000, "staff", ana)
    assert left() == {"recent", "staff"} and Conversation.objects.count() == 2


@pytest.mark.parametrize("for_ever", [0, 10**12])
def test_each_audience_has_its_setting(ana, settings, for_ever):
    settings.PARLOIR_RETENTION_DAYS_PUBLIC, settings.PARLOIR_RETENTION_DAYS_STAFF = for_ever, 7
    idle(3000, "visitor"), idle(8, "old", ana), idle(6, "recent", ana)
    assert left() == {"visitor", "recent"}


def test_the_record_of_a_sensitive_call_stays(ana, settings):
    settings.PARLOIR_RETENTION_DAYS_STAFF = 7
    turn = idle(8, user=ana)
    turn.calls.create(tool="book", sensitive=True, outcome="ok", username="ana")
    turn.calls.create(tool="read", outcome="ok", username="ana")
    assert not left()
    assert list(ToolCall.objects.values_list("tool", "username", "turn")) == [("book", "ana", None)]


def test_calls_made_while_trying_a_draft_last_as_long_as_staff_conversations(db, settings):
    settings.PARLOIR_RETENTION_DAYS_STAFF = 7
    for tool, days, sensitive in [("old", 8, False), ("recent", 6, False), ("book", 8, True)]:
        then = timezone.now() - timedelta(days=days)
        ToolCall.objects.create(tool=tool, sensitive=sensitive, outcome="ok", created_at=then)
    retention.forget()
    assert set(ToolCall.objects.values_list("tool", flat=True)) == {"recent", "book"}


def test_an_open_handoff_holds_its_conversation_90_days_more(db, caplog):
    for days, state in [(119, "open"), (121, "open"), (31, "closed")]:
        Handoff.objects.create(conversation=idle(days, f"{days}").conversation, state=state)
    assert left() == {"119"}
    assert "1 conversations whose hand-off was never closed" in caplog.text
    assert (retention.deadline(Handoff.objects.get()) - timezone.now()).days == 0


def test_asking_for_a_person_counts_as_a_message(db):
    open_handoff(idle(200, "asked").conversation_id, Handoff.Reason.ASKED)
    assert left() == {"asked"}


def test_spend_by_address_lasts_for_its_day_only(db):
    today = timezone.localdate()
    yesterday = today - timedelta(days=1)
    kept = {(today, "address:a"), (yesterday, "visitors"), (yesterday, "user:1")}
    for day, account in [*kept, (yesterday, "address:a")]:
        Usage.objects.create(day=day, account=account)
    retention.forget()
    assert set(Usage.objects.values_list("day", "account")) == kept


def test_a_call_left_waiting_expires_even_without_its_conversation(db):
    ToolCall.objects.create(sensitive=True, outcome="pending", expires_at=timezone.now())
    retention.expire_approvals()
    assert ToolCall.objects.get().outcome == "expired"


def test_the_worker_runs_them_by_itself():
    app.perform_import_paths()
    scheduled = {name for name, _id in app.periodic_registry.periodic_tasks}
    assert {retention.forget.name, retention.expire_approvals.name} <= scheduled
