"""Registers each feature's background jobs."""
