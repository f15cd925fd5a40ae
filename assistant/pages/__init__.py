"""The server-rendered pages for staff and visitors."""
