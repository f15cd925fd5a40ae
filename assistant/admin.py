"""Registers each feature's admin pages."""
