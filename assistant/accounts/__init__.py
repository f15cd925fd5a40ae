"""Accounts: signing in, passwords, tokens, and who may manage whom."""
