"""What a person does in a chat, and the accessibility check."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def send(page, text):
    page.locator("textarea").fill(text)
    page.locator("textarea").press("Enter")


def ask(page, text):
    """Send a question, and give its turn once it is answered."""
    count = page.locator(".turn").count()
    send(page, text)
    turn = page.locator(".turn").nth(count)
    expect(turn.locator(".actions")).to_be_attached(timeout=10_000)
    return turn


def assert_accessible(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        # The hostile page around the widget is not ours to make accessible.
        hosted = page.title() == "Host"
        results = Axe().run(page, "parloir-widget" if hosted else None)
        assert not results.violations_count, results.generate_report()
