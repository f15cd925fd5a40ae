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
    # The hostile page around the widget is not ours to make accessible.
    scope = "parloir-widget" if page.title() == "Host" else None
    for scheme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
        page.emulate_media(color_scheme=scheme)
        # Half a megabyte of script, which a page need be sent only once.
        axe = Axe("") if page.evaluate("'axe' in window") else Axe()
        results = axe.run(page, scope, options)
        assert not results.violations_count, results.generate_report()
        assert "color-contrast" in [rule["id"] for rule in results.response["passes"]]
