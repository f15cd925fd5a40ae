"""Thumbs up and down on an answer."""
