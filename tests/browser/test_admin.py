"""An editor's week in admin."""

import threading
from pathlib import Path

import pytest
from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from prompts.assembly import live_layers
from tests.browser.acts import ask, assert_accessible, button
from tests.servers import eventually
from tests.standin import say


@pytest.fixture
def admin(page, server, sign_in):
    user = sign_in()
    User.objects.filter(pk=user.pk).update(is_staff=True)
    user.groups.add(Group.objects.get(name="Editors"))
    page.goto(f"{server.url}/admin/")
    return page


def link(page, name):
    return page.get_by_role("link", name=name, exact=True).first


def assert_colours_follow_the_system_and_the_switch(page):
    light, dark = "rgb(255, 255, 255)", "rgb(22, 26, 25)"
    for system, switch, colour in [
        ("dark", "auto", dark),
        ("dark", "light", light),
        ("light", "dark", dark),
        ("light", "auto", light),
    ]:
        page.emulate_media(color_scheme=system)
        page.evaluate("theme => document.documentElement.dataset.theme = theme", switch)
        expect(page.locator("body")).to_have_css("background-color", colour)


def test_no_style_sheet_needs_a_function_that_safari_lacked_before_17_5():
    sheets = [*Path(__file__).parents[2].glob("static/**/*.css")]
    assert sheets and not [each for each in sheets if "light-dark(" in each.read_text()]


def test_edit_the_scope_try_it_save_and_restore(admin, standin):
    both_asked = threading.Event()
    standin.unscripted["chat"] = lambda body: say(
        [both_asked, "Bread only." if "bakery" in str(body) else "Anything goes."]
    )
    link(admin, "Write the scope").click()
    link(admin, "Scope").click()
    admin.locator("textarea").fill("Questions about our bakery.")
    admin.get_by_label("Question", exact=True).fill("Who won the cup?")
    admin.get_by_label("Ask as").select_option("Visitor")
    button(admin, "Try it").click()
    eventually(lambda: len(standin.requests) == 2)
    both_asked.set()
    expect(admin.get_by_role("region", name="Live version")).to_contain_text("Anything goes.")
    expect(admin.get_by_role("region", name="Draft")).to_contain_text("Bread only.")
    assert not live_layers().scope

    button(admin, "Save").click()
    expect(admin.locator("#history ins")).to_have_text("Questions about our bakery.")
    assert live_layers().scope == "Questions about our bakery."
    assert_accessible(admin)
    admin.locator("textarea").fill("A draft.")
    admin.once("dialog", lambda dialog: dialog.dismiss())
    button(admin, "Restore").click()
    expect(admin.locator("textarea")).to_have_value("A draft.")
    assert live_layers().scope
    admin.once("dialog", lambda dialog: dialog.accept())
    button(admin, "Restore").click()
    expect(admin.locator("#history del")).to_have_text("Questions about our bakery.")
    assert not live_layers().scope


def test_an_unanswered_question_becomes_a_cited_answer(admin, server):
    question = {"message": "Where can I park my bicycle?"}

    def answer():
        return admin.request.post(f"{server.url}/public/ai/chat", data=question).json()

    assert not answer()["sources"]
    admin.reload()
    assert_accessible(admin)
    assert_colours_follow_the_system_and_the_switch(admin)
    link(admin, "Knowledge gaps").click()
    link(admin, "Write the answer").click()
    expect(admin.get_by_label("Title")).to_have_value(question["message"])
    admin.locator("textarea").fill("Park your bicycle in the courtyard.")
    button(admin, "Save").dblclick()
    expect(admin.get_by_text("0 knowledge gaps")).to_be_visible()
    expect(admin.get_by_text("The gap is closed.")).to_have_count(1)

    assert "courtyard. [1]" in answer()["reply"]
    link(admin, "Assistant").click()
    expect(ask(admin, question["message"]).locator(".cite").first).to_be_visible()
