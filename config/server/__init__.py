"""Daphne in this process, on uvloop, with limits on connections and a drain at SIGTERM."""

import asyncio

import uvloop

# Daphne makes its loop as it is imported.
asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
