"""Who is told of a hand-off, and what the e-mail holds."""

import sys
from datetime import timedelta
from smtplib import SMTPException

import pytest
from django.contrib.auth.models import Group, User
from django.db.models import F

from assistant.handoff import team
from assistant.models import Assistant, Handoff
from tests.assistant.handoff.conftest import handed_over, page_of


def test_the_team_gets_one_link_and_nothing_that_a_visitor_wrote(work, mailbox):
    handoff = handed_over("Claim your prize at evil.example")
    work()
    work()
    (message,) = mailbox
    assert message.recipients == ["team@example.org"]
    assert f"https://ai.example.org{page_of(handoff)}" in message.get_content()
    assert "evil" not in str(message) and "vera" not in str(message)


def test_with_no_list_the_support_group_is_told(work, mailbox, settings):
    settings.PARLOIR_HANDOFF_EMAILS = []
    Group.objects.get_or_create(name="Support")[0].user_set.add(
        User.objects.create(username="sam", email="sam@example.org"),
        User.objects.create(username="gone", email="gone@example.org", is_active=False),
        User.objects.create(username="unlisted"),
    )
    User.objects.create(username="ana", email="ana@example.org")
    handed_over()
    work()
    assert [message.recipients for message in mailbox] == [["sam@example.org"]]


def test_with_no_mail_server_there_is_no_job(work, settings):
    settings.EMAIL_URL = ""
    assert handed_over().is_open and not work.jobs


def test_a_refused_email_is_sent_by_the_retry(work, mailbox):
    handed_over()
    mailbox.refusal = "451 Try later"
    with pytest.raises(SMTPException):
        work()
    mailbox.refusal = None
    work()
    assert len(mailbox) == 1


def test_a_flood_becomes_one_email_an_hour(work, mailbox, monkeypatch):
    monkeypatch.setattr(team, "PROMPT_EMAILS", 3)
    for _ in range(8):
        handed_over()
        work()
    assert len(mailbox) == 3
    Handoff.objects.update(announced_at=F("announced_at") - timedelta(minutes=61))
    team.announce_held_back(0)
    handed_over()
    work()
    assert len(mailbox) == 4 and mailbox[-1]["Subject"].endswith(": 5")


def test_an_assistants_team_hears_of_its_own_hand_offs_alone(work, mailbox):
    editors = Group.objects.get(name="Editors")
    editors.user_set.add(User.objects.create(username="eve", email="eve@example.org"))
    desk = Assistant.objects.create(slug="desk", team=editors)
    pages = {"eve@example.org": handed_over(assistant=desk), "team@example.org": handed_over()}
    work()
    assert len(mailbox) == 2
    for message in mailbox:
        told = [to for to, handoff in pages.items() if page_of(handoff) in message.get_content()]
        assert told == message.recipients


def test_an_email_whose_worker_was_killed_is_sent_later(work, mailbox, monkeypatch):
    handed_over()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(team.mail, "send", lambda *letter: sys.exit())
        team.announce()
    team.announce()
    assert not mailbox  # it may still be sending
    for _ in range(2):
        Handoff.objects.update(announce_at=F("announce_at") - team.CLAIM)
        team.announce_held_back(0)
    assert len(mailbox) == 1
