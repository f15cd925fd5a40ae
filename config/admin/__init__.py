"""The admin site, and what it adds to every page."""
