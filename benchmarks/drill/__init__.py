"""The fault drill and the soak: `python -m benchmarks.drill --help`."""
