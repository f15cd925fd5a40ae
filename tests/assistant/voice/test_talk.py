"""Push-to-talk and spoken answers, in Chromium."""

import os
import threading
import uuid

import pytest
from playwright.sync_api import expect

from tests.assistant.voice.clips import clip_in, text_in
from tests.assistant.voice.microphone import RATE, decode
from tests.servers import eventually
from tests.standin import audio, quota, say, tone

HEARD = "# HEARD\nWhen does the shop open?\n# REPLY\n"
RELEASED = "tracks.length > 0 && tracks.every((track) => track.readyState === 'ended')"
ONLY_MP4 = "MediaRecorder.isTypeSupported = (type) => type === 'audio/mp4';"
# Headless Chromium has no voice of its own.
OWN_VOICES = """
window.said = [];
window.SpeechSynthesisUtterance = function (text) { this.text = text; };
speechSynthesis.getVoices = () => [
  { name: "remote", lang: "en-US", localService: false },
  { name: "French", lang: "fr-FR", localService: true },
  { name: "English", lang: "en-GB", localService: true },
];
speechSynthesis.speak = ({ text, voice, onend }) => said.push([voice.name, text]) && onend();
"""


@pytest.fixture
def speaks(standin):
    """Make a sentence that the server has not cached, and that is spoken for so many seconds."""
    lengths = {}

    def sound(body):
        return audio(tone(sum(lengths[line] for line in text_in(body).splitlines())))

    def sentence(seconds):
        text = f"Code {uuid.uuid4().hex}."
        lengths[text] = seconds
        return f"{text} "

    standin.unscripted["tts"] = sound
    return sentence


def talk(page):
    return page.get_by_role("button", name="Hold to talk")


def until(page, condition):
    eventually(lambda: page.evaluate(condition), seconds=20)


def press(page):
    talk(page).hover()
    page.mouse.down()


def speak(page, seconds=0.5):
    """Wait until the meter has moved, and the clip is long enough."""
    meter = page.locator(".talking i")
    eventually(lambda: (meter.bounding_box() or {"width": 0})["width"] > 40, seconds=20)
    page.wait_for_timeout(seconds * 1000)


def played(page):
    return page.evaluate("played.map((sound) => sound.seconds)")


def test_spoken_question_is_answered_aloud_in_order_while_the_model_writes(
    asking_browser, open_page, standin, speaks
):
    go_on = threading.Event()
    standin.script(say([HEARD, speaks(0.1), go_on, speaks(0.2) + speaks(0.3) + speaks(0.1)]))
    page = open_page(asking_browser, "/me/ai", OWN_VOICES)
    press(page)
    speak(page, seconds=1)
    expect(page.get_by_role("timer")).to_contain_text("0:2")
    page.mouse.up()

    until(page, "played.length === 1")
    go_on.set()
    until(page, "played.reduce((sum, { seconds, ended }) => sum + ended * seconds, 0) > 0.65")
    assert played(page) in ([0.1, 0.6], [0.1, 0.2, 0.4])  # The first may end before the rest come.
    expect(page.locator(".turn")).to_contain_text("When does the shop open?")
    expect(page.locator(".turn")).not_to_contain_text("HEARD")
    assert page.evaluate(RELEASED)
    clip = decode(clip_in(standin.requests[0]))
    assert len(clip) > RATE / 2
    assert clip.max() > 3000

    page.reload()
    page.get_by_role("button", name="Listen").click()
    until(page, "played[1]?.ended")
    assert played(page) == [0.1, 0.6]

    standin.script(say(sentences := [speaks(1) for _ in range(3)]))
    standin.script_tts(quota("Day"))
    standin.tts_requests.clear()
    page.get_by_role("textbox").fill("And on Sunday?")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Listen").nth(1).click()
    until(page, "said.length === 2")
    first, *rest = map(str.strip, sentences)
    assert page.evaluate("said") == [["English", first], ["English", "\n".join(rest)]]
    assert len(standin.tts_requests) == 1


def test_visitor_on_a_strict_site_talks_by_touch_in_mp4_and_interrupts_by_pressing_again(
    asking_browser, open_page, standin, speaks, server, widget_origin
):
    standin.script(say([HEARD, speaks(25) + speaks(0.2) + speaks(0.3)]))
    page = open_page(asking_browser, "/healthz", ONLY_MP4, has_touch=True)
    policy = f"default-src 'none'; script-src {server.url}; connect-src {server.url}"
    host = {
        "body": f'<!doctype html><script src="{server.url}/widget.js" defer></script>',
        "headers": {"Content-Type": "text/html", "Content-Security-Policy": policy},
    }
    page.context.grant_permissions(["local-network-access"])  # a routed page counts as remote
    page.route(f"{widget_origin}/", lambda route: route.fulfill(**host))
    page.goto(widget_origin)
    page.locator(".launcher").click()
    talk(page).hover()
    box, finger = talk(page).bounding_box(), page.context.new_cdp_session(page)
    point = {"x": box["x"] + 20, "y": box["y"] + 20}
    finger.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
    speak(page)
    expect(page.get_by_role("timer")).to_contain_text("0:1")
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    until(page, "played.length === 1")
    clip = clip_in(standin.requests[0])
    assert clip[4:8] == b"ftyp"
    assert len(clip) * RATE / len(decode(clip)) * 15 < 192_000, "15 s would pass the cap"
    eventually(lambda: len(standin.tts_requests) == 2)
    assert len(text_in(standin.tts_requests[1]).splitlines()) == 2
    press(page)
    until(page, "played[0].ended")
    page.keyboard.press("Escape")
    expect(talk(page)).to_be_visible()
    assert (played(page), len(standin.tts_requests)) == ([25], 2)


def test_escape_and_sliding_away_cancel_and_the_countdown_sends(asking_browser, open_page, standin):
    standin.script(say(f"{HEARD}At nine."))
    page = open_page(asking_browser, "/me/ai")
    for cancel in (lambda: page.keyboard.press("Escape"), lambda: page.mouse.move(300, 300)):
        press(page)
        speak(page, seconds=0.3)
        cancel()
        page.mouse.up()
        assert page.evaluate(RELEASED)
    expect(page.locator(".turn")).to_have_count(0)

    talk(page).focus()
    page.keyboard.down("Space")
    speak(page, seconds=0.3)
    page.evaluate("() => { performance.now = () => 1e6; }")
    expect(page.locator(".turn")).to_contain_text("At nine.")
    page.keyboard.up("Space")
    assert page.evaluate(RELEASED)
    assert len(standin.requests) == 1


def test_permission_prompt_leaves_no_recording_behind(asking_browser, open_page):
    prompt = "window.permissionPrompt = new Promise((resolve) => (window.allow = resolve));"
    page = open_page(asking_browser, "/me/ai", prompt)
    talk(page).click()
    page.evaluate("allow()")
    until(page, RELEASED)
    expect(page.locator(".dock .notice")).to_have_text("Hold the button while you speak.")
    expect(page.get_by_role("timer")).to_be_hidden()


def test_unusable_microphone_is_explained(launch_hearing, open_page):
    page = open_page(launch_hearing(os.devnull, "deny"), "/me/ai", permissions=[])
    missing = "navigator.mediaDevices.getUserMedia = () => Promise.reject({name: 'NotFoundError'})"
    insecure = "Object.defineProperty(window, 'isSecureContext', {value: false})"
    for fault, explanation in (("", "blocked"), (missing, "No working"), (insecure, "HTTPS")):
        page.evaluate(f"() => {{ {fault} }}")
        talk(page).click()
        expect(page.locator(".dock .notice")).to_contain_text(explanation)
