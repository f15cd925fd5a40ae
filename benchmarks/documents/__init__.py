"""Parloir beside Open WebUI on real documents: `docs/performance.md` gives the method."""
