"""Telling what was heard from the reply, however the text is split."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.llm.transcript import CLOSE, NO_SPEECH, OPEN, Splitter
from tests.chunks import chunked, made_of


def run(chunks, calls=False):
    splitter = Splitter()
    shown = "".join(map(splitter.feed, chunks)) + splitter.end(calls=calls)
    return splitter.transcript, shown


@given(chunked(st.just(f"\n{OPEN} Сайн уу? a<b {CLOSE}\n\nYes: 1 < 2, <table> <")))
def test_transcript_and_answer_part_however_the_stream_is_cut(chunks):
    assert run(chunks) == ("Сайн уу? a<b", "Yes: 1 < 2, <table> <")


@given(
    chunked(made_of(OPEN, CLOSE, CLOSE.lower(), "#", "# re", "<", "\n", " ", "word")), st.booleans()
)
def test_any_chunking_gives_the_same_result_and_no_heading(chunks, calls):
    transcript, shown = run(chunks, calls)
    assert (transcript, shown) == run(["".join(chunks)], calls)
    assert "# heard" not in f"{transcript} {shown}".lower()


def test_answer_without_headings_streams_at_once():
    splitter = Splitter()
    assert [splitter.feed(piece) for piece in ("You ", "have 25.")] == ["You ", "have 25."]
    assert splitter.transcript is None


def test_answer_gets_through_when_its_heading_is_left_out():
    assert run([OPEN, "How many?\n", "You have 25."]) == ("How many?", "You have 25.")
    assert run([OPEN, "How many?\n"]) == ("How many?", "")


@pytest.mark.parametrize(
    "opening",
    ["## Heard\nHow?\n\n## Reply \n", "# HEARD: How?\n# REPLY: ", "<transcript>How?</transcript>"],
)
def test_other_spellings_are_understood_and_other_headings_are_kept(opening):
    answer = "# Reply times\nDial # or ask in #replies"
    assert run(opening + answer) == ("How?", answer)


@pytest.mark.parametrize("ending", ["", "\n# REP", CLOSE])
def test_text_before_a_tool_call_is_the_transcript(ending):
    assert run([OPEN, "How many?", ending], calls=True) == ("How many?", "")


def test_transcript_may_follow_a_tool_call_and_its_repeat_is_hidden():
    splitter = Splitter()
    assert splitter.end(calls=True) == ""
    assert splitter.feed(f"{OPEN}first{CLOSE}") + splitter.end(calls=True) == ""
    assert splitter.feed(f"{OPEN}second{CLOSE} Answer") == "Answer"
    assert splitter.transcript == "first"


def test_retried_response_starts_clean():
    splitter = Splitter()
    splitter.feed(f"{OPEN}How ma# RE")
    splitter.restart()
    assert splitter.feed(f"{OPEN}How many?{CLOSE}25") == "25"
    assert splitter.transcript == "How many?"


@pytest.mark.parametrize("written", ["", " ", "...", NO_SPEECH, f"[{NO_SPEECH}]", "No speech."])
def test_silence_is_an_empty_transcript(written):
    assert run([f"{OPEN}{written}{CLOSE}I heard nothing."]) == ("", "I heard nothing.")
    assert run([f"{OPEN}{written}"]) == ("", "")
