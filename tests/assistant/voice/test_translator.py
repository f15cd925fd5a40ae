"""The live translation page, in Chromium."""

import threading
from itertools import pairwise

from playwright.sync_api import expect

from tests.assistant.voice.clips import clip_in, text_in
from tests.assistant.voice.microphone import RATE, place, recording
from tests.browser.acts import assert_accessible
from tests.servers import eventually
from tests.standin import audio, fail, say, tone

PAGE = "/me/translate"
OPENING = (
    "Good morning everyone and welcome to the yearly meeting of our little company by the river"
)
UNBROKEN = (
    "we will now run over all the new rules on annual leave and remote working and travel money "
    "while the young men in the yellow room are learning how our online learning library is run "
    "and when you may use it from home or on a long journey over the ocean in the early morning"
)
# Worse than a background tab, where timers only slow down.
NO_TIMERS = "window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;"

# The lengths, in seconds, of the clips sent for a script of [level, seconds].
SEGMENTS = """async (script) => {
  const { Segmenter } = await import("/static/voice/segments.js");
  const sent = [];
  let now = 0;
  const record = (start = now) => () => Math.round((now - start) / 2) / 10;
  const segmenter = new Segmenter(record, (length) => sent.push(length));
  for (const [level, seconds] of script) {
    for (const end = now + seconds * 20; now < end; ) {
      now++;
      segmenter.hear({ level, seconds: 0.05 });
    }
  }
  segmenter.stop();
  return sent;
}"""


def translate(page, text):
    page.get_by_label("Text to translate").fill(text)
    page.keyboard.press("Enter")


def transcript(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return download.value.path().read_text("utf-8-sig")


def test_talk_is_cut_without_loss_and_shown_in_spoken_order(
    launch_hearing, open_page, standin, tmp_path
):
    source = recording(tmp_path / "talk.wav", 0.5, OPENING, 1, UNBROKEN)
    clips, first_reply = [], threading.Event()

    def interpreter(body):
        if not (clip := clip_in(body)):
            return say(f"{text_in(body)} en français")
        clips.append(clip)
        return say([first_reply, "Part 1"] if len(clips) == 1 else f"Part {len(clips)}")

    standin.unscripted["chat"] = interpreter
    browser = launch_hearing(tmp_path / "talk.wav")
    page = open_page(browser, PAGE, NO_TIMERS, reduced_motion="reduce")
    rows = page.locator("#rows li")
    page.get_by_label("Translate into").select_option("fr")
    page.get_by_role("button", name="Start").click()
    expect(rows.nth(1)).to_contain_text("Part 2 en français", timeout=40_000)
    first_reply.set()
    page.wait_for_timeout(1000)
    page.get_by_role("button", name="Stop").click()
    assert "Part 3 en français" in transcript(page)

    expect(rows).to_contain_text([f"Part {n}Part {n} en français" for n in (1, 2, 3)])
    assert page.evaluate("tracks[0].readyState") == "ended"
    spans = [place(clip, source) for clip in clips]
    assert spans[0][0] < 0.5
    assert abs(source[int(spans[1][0] * RATE) :][: RATE // 20]).max() == 0, "not cut in the pause"
    assert all(end >= start for (_, end), (start, _) in pairwise(spans)), spans
    assert spans[2][1] > spans[1][1] + 0.5


def test_segments_last_five_to_nine_seconds_and_silence_is_not_sent(asking_browser, open_page):
    page = open_page(asking_browser, PAGE)
    voice, hum, hush = 0.2, 0.01, 0.001
    assert page.evaluate(SEGMENTS, [[hush, 60], [voice, 0.05], [hush, 60]]) == []
    assert len(page.evaluate(SEGMENTS, [[hush, 60], [voice, 0.3], [hush, 60]])) == 1
    assert 6.4 < page.evaluate(SEGMENTS, [[voice, 6], [hum, 1], [voice, 3]])[0] < 7
    assert page.evaluate(SEGMENTS, [[voice, 5], [hum, 20]])[1] < 6, "a hum is taken for speech"
    for habit in ([[voice, 60]], [[voice, 0.5], [hush, 0.5]] * 60, [[voice, 1.8], [hum, 0.2]] * 30):
        *lengths, _last = page.evaluate(SEGMENTS, habit * 5)
        assert all(5 <= length <= 9 for length in lengths), lengths


def test_failures_are_retried_or_marked_and_the_transcript_downloads(
    asking_browser, open_page, standin
):
    standin.script(say("<b>Un</b>"), fail(400), say("Deux"))
    page = open_page(asking_browser, PAGE)
    translations = page.locator("#rows p:last-child")
    page.route("**/translate", lambda route: route.abort(), times=1)
    translate(page, "One")
    expect(translations).to_have_text(["<b>Un</b>"])
    translate(page, "Two")
    expect(translations.last).to_contain_text("could not process")

    assert_accessible(page)

    assert "Two\n[This part was not translated.]" in transcript(page)
    box, target = page.get_by_label("Text to translate"), page.get_by_label("Translate into")
    target.select_option("ru")
    box.fill("你好")
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    expect(box).to_have_value("你好")
    translate(page, "x" * 4001)
    expect(page.get_by_role("alert")).to_contain_text("4000")
    page.reload()
    expect(box).to_have_value("x" * 4001)
    expect(target).to_have_value("ru")
    page.get_by_role("button", name="Try again").click()
    expect(translations).to_have_text(["<b>Un</b>", "Deux"])
    lines = [line for line in transcript(page).split() if ":" not in line]
    assert lines == ["One", "<b>Un</b>", "Two", "Deux"]


def test_translations_are_read_in_order_and_the_microphone_does_not_hear_them(
    asking_browser, open_page, standin
):
    words = {"One": say("Premier", delay=0.3), "Two": say("Second")}
    sounds = {"Premier": audio(tone(0.2)), "Second": audio(tone(0.1))}
    standin.script(*[lambda body: words.get(text_in(body), say("NO_SPEECH"))] * 9)
    standin.unscripted["tts"] = lambda body: sounds[text_in(body)]
    page = open_page(asking_browser, PAGE)
    page.get_by_label("Read aloud").check()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Listening")).to_be_visible()
    page.evaluate("""() => {
      played.push = (sound) => [].push.call(played, sound) &&
        queueMicrotask(() => (sound.overheard = tracks[0].enabled));
    }""")
    translate(page, "One")
    translate(page, "Two")
    eventually(lambda: page.evaluate("played[1]?.ended && tracks[0].enabled"), seconds=20)
    heard = page.evaluate("played.map((sound) => [sound.seconds, sound.overheard])")
    assert heard == [[0.2, False], [0.1, False]]
