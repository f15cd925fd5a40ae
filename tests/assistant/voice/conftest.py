"""Browsers with a microphone, and an empty cache of speech."""

from contextlib import ExitStack

import pytest

from assistant.voice import speech
from tests.assistant.voice.microphone import SPY, hearing, recording


@pytest.fixture(autouse=True)
def _nothing_spoken_yet():
    speech.recent.clear()


@pytest.fixture(scope="session")
def launch_hearing(browser_type, browser_type_launch_args):
    def launch(path, answer="allow"):
        prompt = f"--use-fake-ui-for-media-stream={answer}"  # the shell has no prompt of its own
        args = [*browser_type_launch_args["args"], *hearing(path), prompt]
        options = browser_type_launch_args | {"args": args}
        return browsers.enter_context(browser_type.launch(**options))

    with ExitStack() as browsers:
        yield launch


@pytest.fixture(scope="session")
def asking_browser(launch_hearing, tmp_path_factory):
    """Its microphone repeats a short question."""
    path = tmp_path_factory.mktemp("microphone") / "question.wav"
    recording(path, "When does the shop open", 1.2)
    return launch_hearing(path)


@pytest.fixture
def open_page(server, client, django_user_model):
    """Open one of our pages, signed in and with the microphone allowed."""
    client.force_login(django_user_model.objects.create(username="ana"))
    session = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": server.url}
    errors = []

    def open_page(browser, path, script="", **options):
        context = browser.new_context(**{"permissions": ["microphone"]} | options)
        contexts.enter_context(context)
        context.add_cookies([session])
        context.add_init_script(SPY + script)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url + path)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert not errors
