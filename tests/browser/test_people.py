"""What reaches the team from a chat: ratings, comments and requests for a person."""

from playwright.sync_api import expect

from assistant.models import Handoff, Status, Turn
from tests.browser.acts import ask, assert_accessible, button
from tests.servers import eventually
from tests.standin import call


def reply_as_a_person(text):
    conversation = Handoff.objects.get().conversation
    conversation.turns.create(status=Status.PERSON, author="Sam <i>", reply=text, html=text)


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


def test_a_visitor_past_the_round_limit_leaves_an_address_once(page, standin, visit, widget):
    standin.script(*[call("search_knowledge", query=f"try {n}") for n in range(4)])
    ask(page, "Something hard")
    expect(widget).not_to_contain_text("will reply")
    assert_accessible(page)
    widget.get_by_label("Your e-mail address").fill("visitor@example.org")
    page.keyboard.press("Enter")
    expect(widget.locator(".handoff")).to_contain_text("will reply")
    assert Handoff.objects.get().email == "visitor@example.org"

    reply_as_a_person("Hello from the team")
    visit()
    expect(widget.locator(".person")).to_contain_text("Hello from the team")
    expect(widget.get_by_label("Your e-mail address")).to_have_count(0)


def test_staff_see_a_person_s_reply_arrive_marked_as_such(page, sign_in):
    page.clock.install()
    sign_in()
    expect(button(page, "Talk to a person")).to_be_hidden()
    ask(page, "I need a human")
    button(page, "Talk to a person").click()
    expect(page.locator(".handoff")).to_contain_text("will reply")

    reply_as_a_person("On my way")
    page.clock.fast_forward(21_000)
    expect(page.locator(".person")).to_contain_text("Sam <i>, a person on our teamOn my way")
    expect(button(page.locator(".person"), "Helpful")).to_have_count(0)


def test_staff_export_their_conversations(page, sign_in):
    sign_in()
    ask(page, "Keep this one")
    page.get_by_label("Account").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export my conversations").click()
    assert b"Keep this one" in download.value.path().read_bytes()
