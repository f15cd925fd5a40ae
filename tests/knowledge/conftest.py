"""Each test says which embedder it has."""

import pytest

from assistant.gemini import Gemini
from assistant.service import gemini


@pytest.fixture
def keywords(db, settings):
    settings.PARLOIR_EMBEDDER = "none"


@pytest.fixture
def hybrid(db, standin, monkeypatch):
    """Gemini's stand-in as the embedder, with no wait between attempts."""
    client = Gemini(gemini().service, backoff=0, cooldown=0)
    monkeypatch.setattr("assistant.embedder.gemini", lambda: client)
    return standin


@pytest.fixture(params=["keywords", "hybrid"])
def either(request):
    request.getfixturevalue(request.param)
