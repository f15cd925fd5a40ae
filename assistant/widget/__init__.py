"""The floating assistant for visitors."""
