"""The index follows the database, and is never trusted over it."""

import threading

import pytest

from knowledge.embedding.indexing import embed_pending
from knowledge.models import Fragment
from knowledge.search import freshness, index
from knowledge.search.keywords import Segment
from tests.knowledge.corpus import add, add_many, ask, sql, titles
from tests.servers import eventually


@pytest.fixture
def slow_rebuild(either, monkeypatch):
    """A corpus that counts as large, whose next rebuild waits for the event."""
    add_many(audience="public")
    embed_pending()
    assert titles("wifi password", "public") == ["Wifi"]
    go, updated = threading.Event(), index.Index.updated
    monkeypatch.setattr(freshness, "SMALL", 0)
    monkeypatch.setattr(index.Index, "updated", lambda *args: go.wait(10) and updated(*args))
    yield go
    go.set()
    eventually(lambda: ask("wifi").version is not None)


def test_the_next_question_finds_what_was_just_saved(keywords):
    assert titles("wifi password") == []
    fragment = add("Wifi")
    assert titles("wifi password") == ["Wifi"]
    fragment.title, fragment.content = "Network", "Use a cable."
    fragment.save()
    assert (titles("wifi password"), titles("cable")) == ([], ["Network"])


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM ai_knowledge",
        "UPDATE ai_knowledge SET enabled = false",
        "UPDATE ai_knowledge SET audience = 'staff'",
    ],
)
def test_a_stale_index_leaks_nothing(slow_rebuild, change):
    sql(f"{change} WHERE title = 'Wifi'")
    results = ask("wifi password", "public")
    assert (results.passages, results.version) == ((), None)


def test_questions_are_answered_during_a_large_rebuild(slow_rebuild):
    add("Bicycles", "The bicycle shed is in the yard.")
    assert titles("wifi password") == ["Wifi"]
    assert titles("bicycle shed") == []
    slow_rebuild.set()
    eventually(lambda: titles("bicycle shed") == ["Bicycles"])


def test_an_edit_indexes_one_segment_again_and_scores_as_a_fresh_index_would(keywords, monkeypatch):
    monkeypatch.setattr(index, "SEGMENT_SIZE", 4)
    add_many()
    ask("leave")
    built, build = [], Segment.of
    monkeypatch.setattr(Segment, "of", lambda rows: built.append(len(rows)) or build(rows))
    Fragment.objects.filter(title="Wifi").update(content="Leave the wifi on.")
    in_segments = ask("annual leave")
    assert built == [4]
    monkeypatch.setattr(index, "SEGMENT_SIZE", 100)
    monkeypatch.setattr(freshness, "_index", index.Index())
    assert ask("annual leave") == in_segments
