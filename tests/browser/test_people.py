"""What reaches the team from a chat: ratings, comments and requests for a person."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from playwright.sync_api import expect

from assistant.handoff import opening, replying
from assistant.handoff.drafting import Basis
from assistant.models import Handoff, Status, Turn
from tests.browser.acts import ask, assert_accessible, button, send
from tests.servers import eventually
from tests.standin import call


def reply_as_a_person(text):
    sam, _ = User.objects.get_or_create(username="sam", first_name="Sam <i>")
    handoff = Handoff.objects.get()
    seen = handoff.turns().last()
    replying.reply(handoff, sam, text, seen.pk if seen else 0, Basis([], []), "")


def test_a_thumb_takes_a_comment_is_remembered_and_can_be_taken_back(page, visit, widget):
    button(ask(page, "Rate this"), "Not helpful").click()
    widget.get_by_label("Add a comment").fill("Too vague")
    page.keyboard.press("Enter")
    eventually(Turn.objects.filter(rating=-1, comment="Too vague").exists)

    visit()
    expect(button(widget, "Not helpful")).to_have_attribute("aria-pressed", "true")
    button(widget, "Not helpful").click()
    expect(button(widget, "Not helpful")).to_have_attribute("aria-pressed", "false")
    assert Turn.objects.get().rating is None


def test_a_visitor_past_the_round_limit_is_followed_until_a_day_after_the_end(
    page, standin, visit, widget
):
    standin.script(*[call("search_knowledge", query=f"try {n}") for n in range(4)])
    ask(page, "Something hard")
    widget.get_by_label("Your e-mail address").fill("typo@example.org")
    assert_accessible(page)
    page.keyboard.press("Enter")
    button(widget, "Change").click()
    widget.get_by_label("Your e-mail address").fill("visitor@example.org")
    page.keyboard.press("Enter")
    expect(widget.locator(".handoff")).to_contain_text("assistant answers.visitor@example.org")

    button(widget, "New conversation").click()
    expect(button(widget, "Back to your conversation with our team")).to_be_visible()
    button(widget, "Close").click()
    page.clock.set_system_time(timezone.now() + timedelta(days=3))
    visit()
    reply_as_a_person("Hello from the team")
    button(page, "Assistant: A reply to your question").click()
    expect(widget.locator(".person")).to_contain_text("Hello from the team")
    expect(page.locator(".launcher.unread")).to_have_count(0)

    button(widget, "Back to the assistant").click()
    expect(widget.locator(".handoff")).to_contain_text("The assistant answers now.")
    button(widget, "Close").click()
    page.clock.set_system_time(timezone.now() + timedelta(days=5))
    visit()
    page.locator(".launcher").wait_for()
    assert page.evaluate("Object.keys(localStorage)") == []


def test_a_visitor_past_the_round_limit_gets_a_person_with_one_press(page, standin, widget):
    standin.script(*[call("search_knowledge", query=f"try {n}") for n in range(4)])
    ask(page, "Something hard")
    widget.get_by_label("Your e-mail address").wait_for()
    button(widget, "Talk to a person").click()
    widget.get_by_label("Your e-mail address").fill("visitor@example.org")
    page.keyboard.press("Enter")
    expect(button(widget, "Back to the assistant")).to_be_visible()


def test_what_the_team_follows_offers_no_edit(page, sign_in):
    sign_in()
    ask(page, "Before")
    opening.open_handoff(Turn.objects.get().conversation_id, Handoff.Reason.LIMIT)
    page.reload()
    ask(page, "Meanwhile")
    expect(button(page, "Edit the question")).to_have_count(0)
    opening.close(Handoff.objects.all())
    expect(page.locator(".handoff")).to_contain_text("The assistant answers now.")
    expect(button(page, "Edit the question")).to_have_count(0)
    expect(button(ask(page, "After"), "Edit the question")).to_be_visible()


def test_staff_reach_a_person_with_no_question_and_talk_with_them(page, sign_in, standin):
    sign_in()
    button(page, "Talk to a person").dblclick()
    expect(page.locator(".handoff")).to_contain_text("will reply")
    send(page, "My badge is lost")
    eventually(Turn.objects.filter(status=Status.FORWARDED).exists)

    reply_as_a_person("On my way")
    expect(page.locator(".person")).to_contain_text("Sam <i>, a person on our teamOn my way")
    expect(button(page.locator(".person"), "Helpful")).to_have_count(0)
    expect(page.locator(".question:visible")).to_have_text(["My badge is lost"])
    assert not standin.requests


def test_staff_export_their_conversations(page, sign_in):
    sign_in()
    ask(page, "Keep this one")
    page.get_by_label("Account").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export my conversations").click()
    assert b"Keep this one" in download.value.path().read_bytes()
