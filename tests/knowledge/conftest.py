"""Each test says which embedder it has."""

import psycopg
import pytest
from django.db import connection

from assistant.gemini import Gemini
from assistant.service import gemini
from knowledge.embedding import indexing


@pytest.fixture
def keywords(db, settings):
    settings.PARLOIR_EMBEDDER = "none"


@pytest.fixture
def hybrid(db, standin, monkeypatch):
    """Gemini's stand-in as the embedder, with no wait between attempts."""
    client = Gemini(gemini().service, backoff=0, cooldown=0)
    monkeypatch.setattr("assistant.service.gemini", lambda: client)
    # The worker of the run's shared server would embed this test's fragments too: keep it out.
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as other:
        other.execute("SELECT pg_advisory_lock(hashtext(%s))", [indexing.LOCK])
        monkeypatch.setattr(indexing, "LOCK", "this test")
        yield standin


@pytest.fixture(params=["keywords", "hybrid"])
def either(request):
    request.getfixturevalue(request.param)
