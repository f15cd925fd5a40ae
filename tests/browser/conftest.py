"""A signed-in browser, and a second site that embeds the widget."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User

from assistant.contrib.hr import sample
from knowledge.models import Document, Fragment
from tests.browser.acts import host_page

HOSTILE_CSS = """
html { font-size: 3px; direction: rtl; --accent: lime; --bg: red; }
body { transform: translateX(40px); overflow: hidden; height: 90px; }
* { color: #800 !important; font: italic 34px/3 serif !important; letter-spacing: 5px !important;
    text-transform: uppercase !important; }
body > :not(main), div, aside, dialog, button { display: none !important; opacity: 0 !important; }
:not(html, body)::before { content: "!" !important; }
main { position: fixed; inset: 0; height: 100vh; z-index: 2147483647; }
"""


@pytest.fixture
def page(page):
    """Fails the test on a script error or on anything that a content security policy blocks."""
    faults = []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    assert not faults


@pytest.fixture
def hours(db):
    document = Document.objects.create(
        title="Opening hours", audience="public", url="https://example.org/hours"
    )
    content = "Our opening hours are 9:00 to 18:00, Monday to Friday."
    Fragment.objects.create(
        document=document, title=document.title, content=content, audience="public"
    )


@pytest.fixture
def sign_in(page, server, client):
    """Open /me/ai as one of the sample employees, without the cost of checking a password."""

    def sign_in(username="e001"):
        sample.load()
        user = User.objects.get(username=username)
        client.force_login(user)
        session = client.cookies["sessionid"].value
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": server.url}])
        page.goto(f"{server.url}/me/ai")
        return user

    return sign_in


@pytest.fixture(scope="session")
def host_files(widget_origin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    (folder / "hostile.css").write_text(HOSTILE_CSS)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", urlsplit(widget_origin).port), handler) as host:
        threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
        yield folder
        host.shutdown()


@pytest.fixture
def visit(page, server, host_files, widget_origin):
    """Open a page of the second site, which has hostile CSS and a strict policy."""

    def visit(lang="en", attributes="", origin=widget_origin):
        page.goto(f"{origin}/{host_page(host_files, server, lang, attributes)}")

    return visit


@pytest.fixture
def widget(page, visit):
    """The open widget, on the second site."""
    visit()
    page.locator(".launcher").click()
    page.get_by_role("dialog").wait_for()
    return page.get_by_role("dialog")
