"""Parloir's settings, with the peer as an app."""

import os

from config.settings import *  # noqa: F403

if os.environ["PEER"] == "with_django_ai_assistant":
    INSTALLED_APPS += ["django_ai_assistant"]  # noqa: F405
INSTALLED_APPS += ["benchmarks.peers"]
if os.environ["FORM"] == "view":
    ROOT_URLCONF = "benchmarks.peers.plain"
