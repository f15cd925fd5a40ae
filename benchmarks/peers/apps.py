"""Puts the peer in place as Django starts, so in every process that serves."""

import sys

from django.apps import AppConfig


class Peers(AppConfig):
    name = "benchmarks.peers"

    def ready(self):
        if "work" not in sys.argv:  # The job worker would only carry its memory.
            from assistant.api import questions
            from benchmarks.peers.asking import ask

            questions.ask = ask
