"""The manual's widget example. It needs a browser, so it runs apart from the other examples."""

from tests.browser.acts import ask
from tests.docs.test_examples import POLICY, SNIPPET
from tests.standin import say


def test_widget_snippet_answers_under_the_stated_policy(page, server, standin, widget_origin):
    html, policy = (
        text.replace("https://ai.example.org", server.url) for text in (SNIPPET, POLICY)
    )
    headers = {"Content-Security-Policy": f"default-src 'none'; {policy.strip()}"}
    host = {"body": f"<!doctype html>{html}", "content_type": "text/html", "headers": headers}
    page.context.grant_permissions(["local-network-access"])  # a routed page counts as remote
    page.route(f"{widget_origin}/", lambda route: route.fulfill(**host))
    page.goto(widget_origin)
    page.locator(".launcher").wait_for()
    page.evaluate('document.querySelector("parloir-widget").open()')
    standin.script(say("Welcome."))
    assert "Welcome." in ask(page, "Hello?").inner_text()
