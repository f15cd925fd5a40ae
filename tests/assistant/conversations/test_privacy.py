"""Which permission shows what staff have asked."""

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User

from assistant.models import Conversation, Gap, ToolCall
from tests.assistant.admin_acts import CALLS, CONVERSATIONS, GAPS, act, asked, exported, listed

SECRET = "zanzibar"


@pytest.fixture
def turn(ana):
    turn = asked(f"Sick leave in {SECRET}?", ana, reply=f"Not in {SECRET}.", rating=-1)
    call = {"tool": "creer_demande_conges", "args": {"why": SECRET}, "summary": SECRET}
    ToolCall.objects.create(
        turn=turn, user=ana, username="ana", outcome="ok", sensitive=True, **call
    )
    return turn


@pytest.fixture
def almost_root(admin_with):
    others = Permission.objects.exclude(codename="read_staff_questions")
    return admin_with(*others.values_list("codename", flat=True))


def places(turn):
    gap, call = Gap.objects.get(), ToolCall.objects.get()
    return [
        CONVERSATIONS,
        f"{CONVERSATIONS}?by=staff&answers=disliked&q=ana",
        *(f"{CONVERSATIONS}{turn.conversation_id}/{page}/" for page in ("change", "history")),
        GAPS,
        f"{GAPS}{gap.pk}/change/",
        f"/admin/knowledge/document/add/?gap={gap.pk}",
        CALLS,
        f"{CALLS}{call.pk}/change/",
    ]


def test_a_staff_question_shows_with_the_permission(turn, reader):
    for url in places(turn):
        assert SECRET in reader.get(url).text, url
    for url in (CONVERSATIONS, GAPS, CALLS):
        assert SECRET in str(exported(reader, url))


def test_no_other_permission_shows_it(turn, almost_root):
    deletions = [
        f"{CONVERSATIONS}{turn.conversation_id}",
        f"/admin/auth/user/{turn.calls.get().user_id}",
    ]
    complete = "/admin/autocomplete/?app_label=assistant&model_name=handoff&field_name=conversation"
    for url in ["/admin/", complete, *places(turn), *(f"{url}/delete/" for url in deletions)]:
        assert SECRET not in almost_root.get(url, follow=True).text, url
    for url in (CONVERSATIONS, GAPS, CALLS):
        assert SECRET not in str(exported(almost_root, url))
    assert SECRET not in act(almost_root, CONVERSATIONS, "delete_selected").text
    assert SECRET not in act(almost_root, "/admin/auth/user/", "delete_selected").text


def test_it_cannot_be_guessed_by_searching_or_filtering(turn, almost_root):
    for url in (CONVERSATIONS, GAPS, CALLS):
        assert not listed(almost_root, url, q=SECRET)
    for lookup in ("args__icontains", "summary__startswith", "turn__question__contains"):
        assert almost_root.get(CALLS, {lookup: "z"}).status_code == 400
    assert [tile.figure for tile in almost_root.get("/admin/").context["tiles"]][1] == "0"


def test_the_audit_list_still_says_who_ran_what(turn, admin_with):
    [row] = exported(admin_with("view_toolcall"), CALLS)
    assert (row["user"], row["tool"], row["arguments"]) == ("ana", "creer_demande_conges", "")


def test_deleting_leaves_no_trace_of_the_question_but_keeps_what_was_done(turn, admin_with):
    client = admin_with("view_conversation", "delete_conversation", "read_staff_questions")
    client.post(f"{CONVERSATIONS}{turn.conversation_id}/delete/", {"post": "yes"})
    assert not Conversation.objects.exists() and ToolCall.objects.exists()
    assert LogEntry.objects.get().object_repr == str(turn.conversation_id)


def test_an_account_goes_only_for_one_who_may_delete_its_conversations(turn, ana, admin_with):
    url = f"/admin/auth/user/{ana.pk}/delete/"
    assert admin_with("delete_user").post(url, {"post": "yes"}).status_code == 403
    admin_with("delete_user", "delete_conversation").post(url, {"post": "yes"})
    assert not User.objects.filter(username="ana").exists()
    assert ToolCall.objects.get().username == "ana"
