"""Daphne in this process, with limits on connections and a drain at SIGTERM."""
