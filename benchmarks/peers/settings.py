"""Parloir's settings, with the one peer that is a Django app."""

import os

from config.settings import *  # noqa: F403

if os.environ["PEER"] == "with_django_ai_assistant":
    INSTALLED_APPS += ["django_ai_assistant"]  # noqa: F405
