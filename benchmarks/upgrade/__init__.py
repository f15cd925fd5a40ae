"""Upgrades a large site that the first release filled, and compares it before and after."""
