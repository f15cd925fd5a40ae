"""The stream parser gives the same events however the network splits the bytes."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.llm import Unavailable
from assistant.llm.events import EventParser

texts = st.text(st.sampled_from('a é\u2028\u2029\x85\x0b\x1c\r\n\0"\\:{}Ө中😀'), max_size=12)
events = st.lists(st.fixed_dictionaries({"text": texts}), max_size=5)
newlines = st.sampled_from(["\n", "\r\n", "\r"])
cuts = st.sets(st.integers(1, 400), max_size=40)


def parse(data, cuts):
    parser = EventParser()
    edges = sorted({0, len(data), *(cut for cut in cuts if cut < len(data))})
    chunks = [data[start:end] for start, end in pairwise(edges)]
    return [event for chunk in [*chunks, b""] for event in parser.feed(chunk)]


def framed(events, newline):
    return "".join(f"data: {json.dumps(e, ensure_ascii=False)}{newline * 2}" for e in events)


@given(events, newlines, cuts, st.booleans())
def test_any_chunking_gives_the_same_events(events, newline, cuts, ends_cleanly):
    stream = f": ping{newline}event: message{newline}" + framed(events, newline)
    assert parse((stream if ends_cleanly else stream.rstrip("\r\n")).encode(), cuts) == events


@given(events, texts, newlines, cuts)
def test_a_bare_error_after_the_events_is_read(events, message, newline, cuts):
    error = {"error": {"code": 503, "message": message}}
    stream = framed(events, newline) + json.dumps(error, indent=2, ensure_ascii=False)
    assert parse(stream.encode(), cuts) == [*events, error]


@settings(max_examples=50)
@given(st.lists(st.sampled_from([b"data:", b"{", b"}", b"[", b"]", b"\n", b"\xff", b"1"])), cuts)
def test_garbage_gives_objects_or_an_outage(pieces, cuts):
    try:
        assert all(isinstance(event, dict) for event in parse(b"".join(pieces), cuts))
    except Unavailable as error:
        assert "JSON" in str(error)


def test_an_event_is_given_as_soon_as_its_line_ends():
    assert [*EventParser().feed(b'data: {"a": 1}\r')] == [{"a": 1}]


def test_a_byte_order_mark_costs_no_event():
    assert parse(b'\xef\xbb\xbfdata: {"a": 1}\n', {1}) == [{"a": 1}]


def test_an_event_is_given_before_the_garbage_in_its_chunk_is_met():
    events = EventParser().feed(b'data: {"error": 1}\ndata: <\n')
    assert next(events) == {"error": 1}
    with pytest.raises(Unavailable):
        next(events)
