"""Stored conversations: threads, export, retention, and their pages in admin."""
