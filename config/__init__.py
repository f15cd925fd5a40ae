"""Settings, routes, the server and the commands that run it."""

__version__ = "0.2.0"
