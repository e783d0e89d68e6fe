"""Loopback ports."""

import secrets
import socket
from collections.abc import Collection

HOST = "127.0.0.1"
# Below the ranges that Linux and macOS lend to outgoing connections, so a kept port stays free.
CHOICES = range(15000, 32000)


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def free_port(avoiding: Collection[int] = ()) -> int:
    for _ in range(1000):
        port = secrets.choice(CHOICES)
        if port not in avoiding and is_free(port):
            return port
    raise OSError(f"no port of {HOST} can be opened")
