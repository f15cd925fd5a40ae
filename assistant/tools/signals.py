"""Sent by the `demo` command, for apps with sample data. Receivers return the lines to print."""

from django.dispatch import Signal

demo_loaded = Signal()
demo_removed = Signal()
