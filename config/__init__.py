"""Settings, routes, the server and the commands that run it."""
