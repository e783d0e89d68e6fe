"""A command's hold on the stack: a connection to the supervisor, carrying lines of JSON.

The kernel closes it however the command ends, so the supervisor always knows who still needs the
stack. It also brings the command's environment, and with it the wallet key, without touching disk.
"""

import json
import socket
from contextlib import suppress
from typing import Any

SOCKET_NAME = "control"


class Lease:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        # Unbuffered, so that `select` on the connection tells whether a message is waiting.
        self._lines = connection.makefile("rb", buffering=0)

    def send(self, **message: object) -> None:
        with suppress(OSError):  # The next `receive` shows that the other side has gone.
            self.connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> dict[str, Any] | None:
        """The next message, or None once the other side has gone."""
        try:
            message: dict[str, Any] = json.loads(self._lines.readline())
        except (OSError, ValueError):
            return None
        return message

    def close(self) -> None:
        self._lines.close()
        self.connection.close()
