"""The widget on a second origin, under hostile CSS and a strict content security policy."""

import threading

import pytest
from playwright.sync_api import expect

from assistant.models import Conversation, Widget
from knowledge.models import Document, Fragment
from tests.browser.acts import ask, assert_accessible, button, send, send_unacknowledged
from tests.servers import eventually
from tests.standin import calls, fail, say


def test_a_visitor_gets_a_cited_answer_that_survives_navigation(page, standin, visit, hours):
    Widget.objects.create(
        title="Acme", colour="#ffd400", suggestions="What are your opening hours?"
    )
    standin.script(say("From **9:00** [1]."))
    visit()
    button(page, "Acme").click()
    button(page, "What are your opening hours?").click()
    button(page, "1").click()
    expect(page.locator("blockquote")).to_be_in_viewport()
    expect(page.locator("blockquote")).to_contain_text("Monday to Friday")
    expect(page.get_by_role("link", name="https://example.org/hours")).to_be_visible()
    assert_accessible(page)

    visit()
    expect(page.locator(".text")).to_have_text("From 9:00 1.")
    expect(page.locator("textarea")).not_to_be_focused()
    rest = threading.Event()
    standin.script(say(["We are ", rest, "closed."]))
    send(page, "And on Sunday?")
    expect(page.locator(".text").last).to_have_text("We are")
    page.locator("textarea").fill("Half typed")
    visit()
    expect(page.locator("textarea")).to_have_value("Half typed")
    rest.set()
    expect(page.locator(".answer").last).to_have_text("We are closed.")
    button(page, "New conversation").click()
    Document.objects.update(url="")
    standin.script(say("At **9:00** [1]."))
    ask(page, "When do the opening hours start?")
    assert sorted(saved.turns.count() for saved in Conversation.objects.all()) == [1, 2]

    button(page, "1").click()
    page.goto(page.get_by_role("link", name="Open the document").evaluate("link => link.href"))
    expect(page.locator("mark")).to_contain_text("Monday to Friday")
    assert_accessible(page)


def test_the_page_cannot_restyle_it_and_escape_gives_the_focus_back(page, widget):
    widget.evaluate("node => node.getAnimations().map(one => one.finish())")
    assert widget.bounding_box() == {"x": 860, "y": 40, "width": 400, "height": 660}
    untouched = {"font-size": "17px", "color": "rgb(28, 33, 31)", "letter-spacing": "normal"}
    for name, value in (untouched | {"direction": "ltr", "text-transform": "none"}).items():
        expect(widget.locator(".welcome p")).to_have_css(name, value)
    expect(widget.locator("textarea")).to_be_focused()
    page.keyboard.press("Escape")
    expect(widget).to_be_hidden()
    expect(page.locator(".launcher")).to_be_focused()


def test_it_fills_a_phone_in_the_language_asked_for(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    Widget.objects.create(greeting="Welcome.\n" * 40)
    visit(lang="fr", attributes='data-lang="ar-EG"')
    page.locator(".launcher").click()
    panel = page.get_by_role("dialog")
    expect(panel).to_have_css("direction", "rtl")
    assert panel.bounding_box() == {"x": 0, "y": 0, "width": 360, "height": 700}
    page.set_viewport_size({"width": 360, "height": 340})  # what a keyboard leaves
    expect(page.locator("textarea")).to_be_in_viewport(ratio=1)
    assert page.locator(".log").evaluate("log => log.scrollTop") == 0

    address = page.url
    page.go_back()
    expect(panel).to_be_hidden()
    assert page.url == address
    page.locator(".launcher").click()
    page.keyboard.press("Escape")
    eventually(lambda: page.evaluate("history.state") is None)


def test_offline_rate_limited_and_degraded_are_told_apart(page, standin, widget, widget_origin):
    page.context.set_offline(True)
    send(page, "Are you there?")
    expect(widget.locator(".turn")).to_contain_text("No connection")
    page.context.set_offline(False)

    limited = {
        "Retry-After": "42",
        "Access-Control-Allow-Origin": widget_origin,
        "Access-Control-Expose-Headers": "Retry-After",
    }
    page.route("**/chat/stream", lambda route: route.fulfill(status=429, headers=limited), times=1)
    button(widget, "Try again").click()
    expect(widget.locator(".turn")).to_contain_text("Try again in 42 s")

    standin.script(fail(403), fail(400))
    button(widget, "Try again").click()
    expect(widget.locator(".turn")).to_contain_text("Sorry, the assistant is unavailable")
    expect(button(widget, "Talk to a person")).to_be_visible()

    button(widget, "Try again").click()
    expect(widget.locator(".turn")).to_contain_text("Limited answer")
    expect(widget.locator(".question")).to_have_count(1)


def test_a_conversation_left_before_start_is_found_and_a_deleted_one_forgotten(page, visit, widget):
    send_unacknowledged(page, "Remember me", arrives=True)
    visit()
    expect(widget.locator(".turn .actions")).to_have_count(1)
    assert Conversation.objects.get().turns.count() == 1
    Conversation.objects.all().delete()
    ask(page, "This starts another")
    Conversation.objects.all().delete()
    with page.expect_response("**/conversations/*"):
        visit()
    expect(widget.locator(".welcome")).to_be_visible()
    assert eventually(lambda: page.evaluate("localStorage.length") == 0)


@pytest.mark.parametrize("allowed", [False, True])
def test_the_console_tells_a_refused_origin_from_being_offline(page, visit, widget_origin, allowed):
    if allowed:
        page.route("**/public/widget/*", lambda route: route.abort())
    origin = widget_origin if allowed else widget_origin.replace("localhost", "127.0.0.1")
    with page.expect_console_message(lambda line: line.text.startswith("Parloir:")) as said:
        visit(origin=origin)
    assert ("PARLOIR_WIDGET_ORIGINS" in said.value.text) != allowed
    assert ("offline" in said.value.text) == allowed
    expect(page.locator(".launcher")).to_have_count(0)


def test_the_browser_receives_4_kb_before_opening_and_24_kb_in_all(page, server, visit):
    requests = []
    page.on("request", lambda request: requests.append(request))

    def received():
        ours = [request.sizes() for request in requests if request.url.startswith(server.url)]
        return sum(size["responseBodySize"] + size["responseHeadersSize"] for size in ours)

    visit(lang="ru")  # two bytes a letter: the heaviest strings
    page.locator(".launcher").wait_for()
    assert 0 < received() <= 4000
    page.locator(".launcher").click()
    expect(page.locator(".talk")).to_be_visible()
    assert received() <= 24_000


def test_on_our_landing_page_a_signed_in_user_is_only_a_visitor(page, server, standin, sign_in):
    Fragment.objects.create(title="Door code", content="The door code is swordfish.")
    standin.script(
        calls(
            ("search_knowledge", {"query": "door code"}),
            ("consulter_solde", {"employe_id": "E001"}),
        ),
        say("I don't know."),
    )
    sign_in()
    page.goto(server.url)
    page.locator(".launcher").wait_for()
    assert_accessible(page)
    button(page, "Ask as a visitor").click()
    with page.expect_request("**/public/ai/chat/stream") as sent:
        ask(page, "What is the door code?")
    assert "cookie" not in sent.value.all_headers()
    assert "swordfish" not in str(standin.requests)
    refused = standin.requests[1]["contents"][-1]["parts"][1]["functionResponse"]
    assert list(refused["response"]) == ["error"]
    button(page, "Close").click()
    expect(button(page, "Ask as a visitor")).to_be_focused()
