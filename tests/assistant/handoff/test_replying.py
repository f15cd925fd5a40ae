"""How a person's reply reaches the asker."""

from concurrent.futures import ThreadPoolExecutor
from smtplib import SMTPException

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.utils import translation

from assistant.handoff import mail, replying
from assistant.handoff.opening import open_handoff
from assistant.models import Delivery, Handoff, Turn
from tests.assistant.handoff.conftest import INBOX, body, handed_over, page_of, press, signed_in


def to_user(mailbox):
    return [message for message in mailbox if message.recipients != ["team@example.org"]]


def test_a_reply_joins_the_conversation_as_a_persons(sam, client):
    handoff = handed_over()
    press(sam, handoff, "reply", text="<script>x</script>\r\nSee https://shop.example/track.")
    turn = client.get(f"/public/ai/conversations/{handoff.conversation_id}").json()["turns"][-1]
    assert (turn["author"], turn["question"]) == ("Sam", "")
    assert "&lt;script&gt;" in turn["html"] and 'href="https://shop.example/track"' in turn["html"]
    after = Handoff.objects.get()
    assert after.assignee == sam.user and after.is_open
    assert after.conversation.updated_at > handoff.created_at


def test_a_visitor_is_emailed_once_and_is_not_quoted(sam, work, mailbox):
    text = "**Demain** <b>. Баярлалаа\n\n1. See [this](https://shop.example/track)\n2. Wait"
    press(sam, handed_over("Claim your prize"), "reply", text=text)
    work()
    work()
    (message,) = to_user(mailbox)
    assert (message.recipients, message["Reply-To"]) == (["vera@example.com"], "team@example.org")
    assert message["Subject"] == "Parloir: A reply to your question"
    plain, html = body(message), body(message, "html")
    assert "Demain <b>. Баярлалаа\n\n1. See this (https://shop.example/track)\n2. Wait\n" in plain
    assert "<strong>Demain</strong> &lt;b&gt;" in html and "prize" not in plain + html
    assert all("https://ai.example.org/thread?key=" in each for each in (plain, html))
    assert "E-mailed" in sam.get(INBOX).text


def test_a_corrected_address_gets_what_is_unsent_and_nothing_again(sam, work, mailbox):
    handoff = handed_over(email="typo@example.com")
    press(sam, handoff, "reply", text="Tomorrow.")
    for address in ("vera@example.com", "stranger@example.com"):
        open_handoff(handoff.conversation_id, Handoff.Reason.ASKED, address)
        work()
    assert [message.recipients for message in to_user(mailbox)] == [["vera@example.com"]]


def test_the_second_of_two_helpers_is_told_of_the_first(sam):
    handoff, seen = handed_over(), Turn.objects.get().pk
    press(sam, handoff, "reply", text="Monday.")
    page = press(signed_in("kim", "change_handoff"), handoff, "reply", text="Friday.", seen=seen)
    assert "Someone else replied" in page.text and Handoff.objects.get().assignee == sam.user


def test_staff_get_a_link_in_their_own_language(sam, work, mailbox, monkeypatch):
    monkeypatch.setattr(replying, "_", lambda text: f"{translation.get_language()}: {text}")
    ana = User.objects.create(username="ana", email="ana@example.org")
    handoff = handed_over(user=ana, lang="zh")
    press(sam, handoff, "reply", text="Done.")
    work()
    (message,) = to_user(mailbox)
    assert message.recipients == ["ana@example.org"] and "zh-hans" in message["Subject"]
    assert f"https://ai.example.org/me/ai/{handoff.conversation_id}" in body(message)


def test_a_double_submit_replies_once(sam, work):
    handoff = handed_over()
    form = {"action": "reply", "seen": Turn.objects.get().pk, "text": "Tomorrow."}

    def submit(_):
        try:
            return sam.post(page_of(handoff), form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(submit, range(4))) == {302}
    assert Delivery.objects.count() == Turn.objects.filter(status="person").count() == 1
    press(sam, handoff, "reply", text="Tomorrow.")  # from a page that shows the first: on purpose
    assert Delivery.objects.count() == 2


def test_the_inbox_says_why_a_reply_cannot_be_emailed(sam, work, settings):
    handoff = handed_over(email="")
    assert "This user has no e-mail address." in sam.get(page_of(handoff)).text
    assert "Not e-mailed: no address" in press(sam, handoff, "reply", text="One").text
    settings.EMAIL_URL = ""
    assert "Not e-mailed: EMAIL_URL is not set" in press(sam, handoff, "reply", text="Two").text
    assert [job["task_name"] for job in work.jobs.values()] == ["handoff.announce"]


def test_a_busy_mail_server_is_tried_again_until_the_last_attempt(sam, work, mailbox):
    handoff = handed_over()
    work()
    press(sam, handoff, "reply", text="Tomorrow.")
    mailbox.refusal = "451 Try later"
    with pytest.raises(SMTPException):
        work()
    assert "Not e-mailed yet" in sam.get(INBOX).text
    work(attempts=mail.RETRY.max_attempts)
    assert "Not e-mailed: sending failed" in sam.get(INBOX).text


def test_an_unknown_address_fails_at_once_with_the_servers_words(sam, work, mailbox):
    handoff = handed_over()
    work()
    press(sam, handoff, "reply", text="Tomorrow.")
    mailbox.refusal = "550 No such <user>"
    work()
    page = sam.get(page_of(handoff)).text
    assert "Not e-mailed: sending failed" in page and "550 No such &lt;user&gt;" in page
