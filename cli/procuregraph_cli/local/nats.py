"""A private nats-server with JetStream, on loopback."""

import socket
from pathlib import Path

from procuregraph_cli.local import programs
from procuregraph_cli.local.child import Child
from procuregraph_cli.local.files import write_json
from procuregraph_cli.local.ports import HOST

USER = "procuregraph"


class Nats:
    def __init__(self, folder: Path, log: Path, port: int, password: str) -> None:
        self.folder, self.log, self.port, self.password = folder, log, port, password

    @property
    def url(self) -> str:
        return f"nats://{USER}:{self.password}@{HOST}:{self.port}"

    @property
    def jetstream_dir(self) -> Path:
        return self.folder / "jetstream"

    def launch(self) -> Child:
        """Start the server. `ready` says when it can serve."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        config = self.folder / "nats.conf"
        write_json(config, {"authorization": {"user": USER, "password": self.password}})
        command = [
            str(programs.find("nats-server")),
            f"--config={config}",
            f"--addr={HOST}",
            f"--port={self.port}",
            "--jetstream",
            f"--store_dir={self.folder}",
        ]
        return Child("nats", command, self.log, env={})

    def ready(self) -> bool:
        try:
            with socket.create_connection((HOST, self.port), timeout=1) as connection:
                return connection.recv(4) == b"INFO"
        except OSError:
            return False
