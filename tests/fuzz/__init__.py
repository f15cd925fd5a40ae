"""Fuzzers, for `make fuzz`. What they find becomes a test beside the code that it concerns."""
