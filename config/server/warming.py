"""Loading before the first request what it would otherwise wait for."""

import gc

from django.conf import settings
from django.urls import reverse
from django.utils import translation

from assistant.chat import markdown
from knowledge.search import freshness


def warm() -> None:
    freshness.watch()
    markdown.render("Hello")
    for code, _ in settings.LANGUAGES:
        with translation.override(code):  # reads the catalogue, and builds its routes
            reverse("login")
    # What start-up built lives for ever: collections need not walk it while streams wait.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
