"""What a person does in a chat, the accessibility check, and a page for the widget."""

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


def send_unacknowledged(page, text, *, arrives):
    """Send a question, and lose the connection before or after the server has it."""

    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    page.route("**/chat/stream", lose, times=1)
    send(page, text)
    expect(page.locator(".turn .notice")).to_be_visible(timeout=10_000)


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


def host_page(folder, server, lang, attributes=""):
    """Write a page that embeds the widget, and give its name."""
    policy = (
        f"default-src 'none'; style-src 'self'; script-src {server.url}; "
        f"connect-src {server.url}; require-trusted-types-for 'script'; trusted-types parloir"
    )
    name = f"{len(list(folder.iterdir()))}.html"
    (folder / name).write_text(
        f"""<!doctype html><html lang="{lang}"><title>Host</title>
        <meta name="viewport" content="width=device-width">
        <meta http-equiv="Content-Security-Policy" content="{policy}">
        <link rel="stylesheet" href="hostile.css">
        <script src="{server.url}/widget.js" {attributes} defer></script>
        <main><h1>Host</h1></main>"""
    )
    return name
