"""Imports run with keywords alone, unless a test asks for the stand-in."""

import pytest


@pytest.fixture(autouse=True)
def _embedder(settings, request):
    settings.PARLOIR_EMBEDDER = "gemini" if "standin" in request.fixturenames else "none"
