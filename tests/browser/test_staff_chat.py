"""/me/ai in Chromium, against daphne, PostgreSQL and the stand-in."""

import threading

from playwright.sync_api import expect

from assistant.models import Conversation, Status, Turn
from tests.browser.acts import ask, assert_accessible, button, send, send_unacknowledged
from tests.servers import eventually
from tests.standin import calls, hang, say


def test_a_manager_compares_two_balances_in_three_model_calls(page, standin, sign_in):
    sign_in("e004")
    standin.script(
        calls(*[("chercher_employe", {"nom": name}) for name in ("Camille", "Karim")]),
        calls(*[("consulter_solde", {"employe_id": code}) for code in ("E001", "E002")]),
        say("Camille has **4** days of RTT and Karim has **9**."),
    )
    turn = ask(page, "Compare the RTT of Camille Martin and Karim Benali")

    expect(turn.locator(".text strong")).to_have_text(["4", "9"])
    turn.get_by_text("What the AI did").click()
    steps = ["Searched", "Camille Martin", "Karim Benali", '"rtt": 4', '"rtt": 9']
    expect(turn.locator(".steps ol > li")).to_contain_text(steps)
    assert len(standin.requests) == 3
    assert_accessible(page)


def test_markdown_shows_as_it_streams_and_markup_stays_text(page, standin, sign_in):
    sign_in()
    rest = threading.Event()
    markup = "<img src=x onerror=alert(1)> [here]"
    standin.script(say(["- one *", f"*bold** {markup}(https://example.org/leak)\n- tw", rest, "o"]))
    send(page, "<b>List</b>")

    expect(page.locator(".text li")).to_have_text([f"one bold {markup}", "tw"])
    expect(page.locator(".text strong")).to_have_text("bold")
    expect(page.locator(".chat [role=status]")).to_be_empty()
    rest.set()
    expect(page.locator(".chat [role=status] p")).to_contain_text(["two"])
    expect(page.locator(".question")).to_have_text("<b>List</b>")
    expect(page.locator(".turn :is(img, a, b)")).to_have_count(0)


def test_a_stopped_answer_keeps_its_citations_and_gives_way_to_another(
    page, standin, sign_in, hours
):
    sign_in()
    page.clock.install()
    standin.script(hang(["From nine [1] and"]), say("The whole answer"), say("Never"))
    send(page, "What are the opening hours?")
    expect(page.locator(".text")).to_contain_text("From nine")
    page.clock.fast_forward(9000)
    expect(page.locator(".answer")).to_contain_text("Still working…")
    button(page, "Stop").click()
    button(page, "1").click()
    expect(page.locator("blockquote")).to_be_visible()
    eventually(lambda: standin.open_streams == 0)

    page.reload()
    expect(page.locator(".answer")).to_contain_text("Stopped.")
    button(page, "Try again").click()
    expect(page.locator(".text")).to_have_text(["The whole answer"])

    page.get_by_label("Reply in:").select_option("Same as my question")
    button(page, "Edit the question").click()
    page.locator(".editor textarea").fill("Wann ist geschlossen?")
    page.keyboard.press("Enter")
    expect(button(page, "Another answer")).to_be_visible()
    expect(page.locator(".text")).to_have_text(["Never"])
    expect(page.locator(".saved li")).to_have_text("Wann ist geschlossen?")
    assert "same language" in str(standin.requests[-1]["systemInstruction"])

    Turn.objects.update(status=Status.PERSON)
    button(page, "Another answer").click()
    expect(page.locator(".dock .notice")).to_contain_text("cannot be replaced")
    expect(page.locator(".text")).to_have_text(["Never"])


def test_a_conversation_is_copied_found_renamed_and_deleted(page, server, standin, sign_in):
    sign_in()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    standin.script(say("**First** answer"))
    button(ask(page, "First question"), "Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "**First** answer"

    page.get_by_role("link", name="New conversation").click()
    page.get_by_label("Search conversations").fill("ANSW")
    page.locator(".results").get_by_role("link", name="First answer").click()
    expect(page.locator(".text")).to_have_text("First answer")
    ask(page, "Second question")
    assert Conversation.objects.get().turns.count() == 2

    page.locator(".results li").hover()
    button(page, "Rename").click()
    page.keyboard.type("Kept")
    page.keyboard.press("Enter")
    expect(page.locator(".results li")).to_contain_text("Kept")
    button(page, "Select several").click()
    page.get_by_label("Select all").check()
    button(page, "Delete (1)").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page).to_have_url(f"{server.url}/me/ai")
    expect(page.locator(".turn, .saved li")).to_have_count(0)
    assert not Conversation.objects.exists()


def test_a_long_conversation_opens_at_its_end_and_in_order(page, server, sign_in):
    conversation = Conversation.objects.create(user=sign_in())
    questions = [f"Question {number}" for number in range(60)]
    Turn.objects.bulk_create(Turn(conversation=conversation, question=text) for text in questions)
    page.goto(f"{server.url}/me/ai/{conversation.pk}")
    expect(page.locator(".question")).to_have_text(questions)
    expect(page.locator(".question").last).to_be_in_viewport()


def test_a_question_that_cannot_be_sent_is_explained_and_kept(page, standin, sign_in):
    sign_in()
    send(page, "x" * 4001)
    expect(page.locator(".dock .notice")).to_contain_text("4000")
    expect(page.locator("textarea")).to_have_value("x" * 4001)

    page.context.clear_cookies()
    send(page, "Hello")
    expect(page.locator(".turn")).to_contain_text("You are signed out")


def test_arabic_mirrors_the_page_and_fits_a_phone(page, standin, sign_in):
    sign_in()
    page.set_viewport_size({"width": 340, "height": 640})
    page.locator("textarea").fill("Half typed")
    page.get_by_label("Language").select_option("ar")
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    expect(page.locator("textarea")).to_have_value("Half typed")
    standin.script(say("RTT هي أيام راحة " + "w" * 200))
    turn = ask(page, "ما هي؟")

    assert "Arabic" in str(standin.requests[0]["systemInstruction"])
    expect(turn.locator(".text")).to_have_css("direction", "rtl")
    assert turn.locator(".question").bounding_box()["x"] < 20
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("textarea")).to_be_in_viewport(ratio=1)


def test_a_double_click_on_send_does_not_stop_the_answer(page, standin, sign_in):
    sign_in()
    standin.script(say("All of it.", delay=0.3))
    page.locator("textarea").fill("Tell me")
    button(page, "Send").dblclick(delay=60)
    expect(page.locator(".text")).to_have_text("All of it.")


def test_an_answer_is_whole_after_a_reload_and_once_rated_stays_beside_another(
    page, standin, sign_in
):
    sign_in()
    rest = threading.Event()
    standin.script(say(["So far", rest, ", so good."]))
    send(page, "How is it going?")
    expect(page.locator(".text")).to_have_text("So far")
    page.reload()
    expect(page.locator(".text")).to_have_text("So far")
    expect(button(page, "Stop")).to_be_visible()
    expect(page.locator("textarea")).to_have_value("")
    rest.set()
    expect(page.locator(".answer")).to_have_text("So far, so good.")

    standin.script(say("Better."))
    button(page, "Not helpful").click()
    expect(button(page, "Not helpful")).to_have_attribute("aria-pressed", "true")
    button(page, "Another answer").click()
    expect(page.locator(".text")).to_have_text(["So far, so good.", "Better."])


def test_trying_again_after_an_early_stop_stays_in_one_conversation(page, standin, sign_in):
    sign_in()
    standin.script(hang(), say("Here."))
    send(page, "Slow one")
    eventually(lambda: standin.requests)
    button(page, "Stop").click()
    button(page, "Try again").click()
    expect(page.locator(".text")).to_have_text("Here.")
    assert Conversation.objects.count() == Turn.objects.count() == 1


def test_a_page_left_before_start_gets_its_answer_once(page, standin, sign_in):
    sign_in()
    standin.script(say("One."), say("Two."))
    for answers, arrives in ((["One."], True), (["One.", "Two."], False)):
        send_unacknowledged(page, "Count", arrives=arrives)
        page.reload()
        expect(page.locator(".answer .text")).to_have_text(answers)
        expect(page.locator("textarea")).to_have_value("")
    assert Conversation.objects.get().turns.count() == len(standin.requests) == 2
