"""Reading, assigning and closing hand-offs."""

from datetime import timedelta

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from assistant.models import Conversation, Handoff, Status, Turn
from tests.assistant.handoff.conftest import INBOX, handed_over, page_of, press, signed_in


def test_ordinary_permissions_decide_who_reads_and_who_acts(db):
    handoff = handed_over()
    outsider, reader = signed_in("out", "view_conversation"), signed_in("rea", "view_handoff")
    assert outsider.get(INBOX).status_code == outsider.get(page_of(handoff)).status_code == 403
    page = reader.get(page_of(handoff)).text
    assert "Where is my parcel?" in page and "<textarea" not in page
    assert press(reader, handoff, "reply_and_close", text="Hello").status_code == 403
    reader.post(INBOX, {"action": "close", "_selected_action": handoff.pk})
    assert Handoff.objects.get().is_open and Turn.objects.count() == 1


def test_it_shows_only_what_was_handed_over(sam):
    ana = User.objects.create(username="ana")
    Conversation.objects.create(user=ana, title="Secret").turns.create(question="Secret")
    handoff = handed_over("<i>Payslip</i>", user=ana)
    press(sam, handoff, "reply_and_close", text="Sent to you.")
    handoff.conversation.turns.create(question="Secret, asked afterwards")
    assert "Only they can reopen it." in press(sam, handoff, "reopen").text
    for url in (INBOX, page_of(handoff)):
        page = sam.get(url).text
        assert "&lt;i&gt;Payslip" in page and "<i>" not in page and "Secret" not in page
    assert sam.get(f"{INBOX}?conversation__turns__question__contains=Secret").status_code == 400
    assert "Payslip" not in str(list(LogEntry.objects.values()))


def test_a_handoff_is_assigned_closed_and_reopened(sam):
    handoff, kim = handed_over(), signed_in("kim", "change_handoff").user
    page = press(sam, handoff, "assign", assignee=kim.pk, text="Half a sentence")
    assert "Half a sentence</textarea>" in page.text and Turn.objects.count() == 1
    press(sam, handoff, "assign", assignee=User.objects.create(username="ana").pk)
    assert Handoff.objects.get().assignee == kim
    assert press(sam, handoff, "close").redirect_chain == [(INBOX, 302)]
    assert not Handoff.objects.get().is_open
    press(sam, handoff, "reopen")
    assert Handoff.objects.get().is_open and LogEntry.objects.count() == 3


def test_it_is_not_closed_over_an_unread_message(sam):
    handoff, seen = handed_over(), Turn.objects.get().pk
    handoff.conversation.turns.create(question="One more thing")
    page = press(sam, handoff, "reply_and_close", text="Bye.", seen=seen).text
    assert "newer messages" in page and "One more thing" in page and Handoff.objects.get().is_open


def test_an_answer_that_is_being_written_does_not_read_as_stopped(sam):
    handoff = handed_over()
    Turn.objects.update(status=Status.STOPPED, kept_until=timezone.now() + timedelta(minutes=1))
    page = sam.get(page_of(handoff)).text
    assert "Still working" in page and "Stopped" not in page


def test_a_bad_reply_is_refused_and_a_long_one_is_not_lost(sam):
    handoff = handed_over()
    for text in (" ", "a\0b", "x" * 10_001):
        page = press(sam, handoff, "reply_and_close", text=text).text
        assert "errorlist" in page
    assert text in page and Turn.objects.count() == 1 and Handoff.objects.get().is_open
    assert sam.get(f"{INBOX}nonsense/change/").status_code == 404


def test_several_are_taken_and_closed_at_once(sam):
    first, second, other = handed_over("First"), handed_over("Second"), handed_over("Other")
    for action in ("take", "mark_read", "close"):
        sam.post(INBOX, {"action": action, "_selected_action": [first.pk, second.pk]})
    for query, expected in {
        "": [other, second, first],
        "assigned=me": [second, first],
        "assigned=nobody": [other],
        "state__exact=open": [other],
        "q=first": [first],
    }.items():
        assert list(sam.get(f"{INBOX}?{query}").context["cl"].result_list) == expected


def test_a_long_conversation_opens_at_its_end(sam):
    handoff = handed_over()
    Turn.objects.bulk_create(
        Turn(conversation=handoff.conversation, question=f"Number {n}.") for n in range(60)
    )
    latest, earlier = (sam.get(page_of(handoff) + query).text for query in ("", "?page=2"))
    assert latest.index("Number 10.") < latest.index("Number 59.") and "Number 9." not in latest
    assert "Number 9." in earlier


def test_queries_do_not_grow_with_handoffs_or_replies(sam):
    def queries():
        with CaptureQueriesContext(connection) as made:
            sam.get(INBOX), sam.get(page_of(handoff))
        return len(made)

    handoff = handed_over()
    press(sam, handoff, "reply", text="Hello")
    few = queries()
    for name in "abc":
        press(sam, handoff, "reply", text=name)
        press(sam, handed_over(user=User.objects.create(username=name)), "reply", text=name)
    assert queries() == few
