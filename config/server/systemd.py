"""Tells systemd that the site is ready, so that the units ordered after it wait for that."""

import os
import socket


def notify_ready() -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(5)
            manager.sendto(b"READY=1", f"\0{address[1:]}" if address[0] == "@" else address)
