"""A user's own conversations, as a file to keep."""
