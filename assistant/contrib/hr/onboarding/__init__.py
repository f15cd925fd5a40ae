"""Bring a whole company in from one CSV file: read it, plan the changes, apply them."""
