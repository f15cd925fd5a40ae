"""Confirming and declining a sensitive call on /me/ai."""

from datetime import date

import pytest
from playwright.sync_api import expect

from assistant.contrib.hr.models import LeaveRequest
from tests.browser.acts import ask, assert_accessible, button
from tests.company import booking
from tests.standin import call, calls, say


@pytest.fixture
def card(page, standin, sign_in):
    sign_in()
    monday, wednesday = (date.fromisocalendar(date.today().year + 1, 10, day) for day in (1, 3))
    days = {"date_debut": str(monday), "date_fin": str(wednesday)}
    standin.script(call("creer_demande_conges", employe_id="E001", type_conge="rtt", **days))
    standin.script(say("Noted."))
    return ask(page, "Book three days of RTT").locator(".approval")


def test_a_card_survives_a_reload_and_a_double_click_books_once(page, card):
    page.reload()
    expect(card).to_contain_text("3 days of RTT")
    assert_accessible(page)
    button(card, "Confirm").dblclick()
    expect(page.locator(".outcome")).to_contain_text("Done")
    expect(page.locator(".text")).to_have_text("Noted.")
    assert LeaveRequest.objects.count() == 1


def test_a_card_declined_in_another_tab_shows_what_happened(page, card):
    other = page.context.new_page()
    other.goto(page.url)
    button(other, "Decline").click()
    expect(other.locator(".outcome")).to_contain_text("Declined")

    button(card, "Confirm").click()
    expect(page.locator(".outcome")).to_contain_text("Declined")
    assert not LeaveRequest.objects.exists()


def test_a_new_question_declines_the_card(page, card):
    ask(page, "Never mind")
    expect(card).to_have_count(0)
    expect(page.locator(".outcome")).to_contain_text("Declined")
    page.locator(".steps summary").first.click()
    expect(page.locator(".steps .failed")).to_have_text("Declined")
    assert not LeaveRequest.objects.exists()


def test_a_card_confirmed_in_another_tab_is_not_shown_as_declined(page, card):
    other = page.context.new_page()
    other.goto(page.url)
    button(other, "Confirm").click()
    expect(other.locator(".outcome")).to_contain_text("Done")
    ask(page, "Thanks")
    expect(page.locator(".outcome")).to_contain_text("Done")


def test_a_double_tap_confirms_one_card_and_not_the_next(page, standin, sign_in):
    page.set_viewport_size({"width": 390, "height": 700})
    sign_in()
    standin.script(calls(*[("creer_demande_conges", booking(day, day)) for day in (0, 2)]))
    confirm = button(ask(page, "Book Monday and Wednesday"), "Confirm")
    confirm.click()
    page.locator(".outcome").wait_for()
    confirm.click(force=True)  # the second tap, on the card that has just appeared
    expect(confirm).to_be_enabled()
    assert LeaveRequest.objects.count() == 1
