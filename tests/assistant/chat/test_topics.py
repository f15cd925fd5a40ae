"""Topics agree with the first release's SQL, by whose results its gaps are keyed."""

import json
import time

import pytest
from django.db import connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from assistant.chat import topics
from tests.servers import ROOT

RELEASED = (ROOT / "assistant/migrations/digests.sql").read_text(encoding="utf-8")
COMPARE = """SELECT topic, assistant_is_small_talk(topic)
FROM unnest(%s::text[]) WITH ORDINALITY q (text, n), assistant_normalise(text) topic ORDER BY n"""

LETTERS = st.characters(min_codepoint=1, max_codepoint=0x6FF) | st.sampled_from("ΣİßǅﬁＡ？…👍你 ")
PHRASES = st.from_regex(topics.PHRASE, fullmatch=True)
CHATTER = st.lists(PHRASES | PHRASES.map(str.upper) | LETTERS, max_size=6).map("".join)


@pytest.fixture
def compare(db):
    def compare(questions):
        cursor.execute(COMPARE, [questions])
        ours = [(topic, topics.is_small_talk(topic)) for topic in map(topics.normalise, questions)]
        assert ours == cursor.fetchall()

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(RELEASED.partition("CREATE FUNCTION assistant_digest_of")[0])
        yield compare
        transaction.set_rollback(True)


def test_any_text_has_the_topic_that_it_had(compare):
    given(st.lists(st.text(LETTERS) | CHATTER, min_size=3, max_size=10))(lambda q: compare(q))()
    compare(["", "ΟΔΟΣ", "ok " * 27, "ok " * 28])


def test_real_questions_have_the_topics_that_they_had(compare, shared):
    files = shared.glob("retrieval/*/queries.jsonl")
    questions = [json.loads(line)["text"] for f in files for line in f.read_bytes().splitlines()]
    assert len(questions) > 1000
    compare(questions)


@pytest.mark.parametrize("phrase", ["不是", "哈", "ha", "сайн уу "])
def test_overlapping_phrases_are_read_quickly(phrase):
    topic = topics.normalise(phrase * 80)[:79] + "x"
    started = time.process_time()
    assert not topics.is_small_talk(topic)
    assert time.process_time() - started < 0.2
