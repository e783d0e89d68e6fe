"""Runs a manifest's containers as processes. Only hosts, ports and mount paths are changed."""

import os
import re
import shutil
import sys
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from procuregraph_cli.local import programs
from procuregraph_cli.local.child import Child
from procuregraph_cli.local.ports import HOST
from tests.support.ports import free_port

SCRATCH = "/tmp"


@dataclass
class Container:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    mounts: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each mount path, the names and contents of its files."""
    probes: list[tuple[int, str]] = field(default_factory=list)
    """The port and path of each HTTP probe."""
    owner: str = ""
    """The workload that it belongs to."""


class Rehearsal:
    def __init__(self, folder):
        self.folder, self.children = folder, {}
        self.nats_servers = []
        self.servers = {}
        """Ports of what the test runs itself, by the `host:port` that manifests call it."""
        self._ports = defaultdict(free_port)

    def port(self, container_name, declared):
        return self._ports[container_name, int(declared)]

    def launch(self, container):
        root = self.folder / container.name
        root.mkdir(parents=True, exist_ok=True)
        for path, files in container.mounts.items():
            place = root / path.lstrip("/")
            place.mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (place / name).write_text(self.relocated(text, container))
        program, *arguments = [self.relocated(word, container) for word in container.command]
        environment = {
            name: str(self.port(container.name, value))
            if name.endswith("_PORT")
            else self.relocated(value, container)
            for name, value in container.environment.items()
        }
        python = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
        command, log = [_installed(program), *arguments], self.folder / f"{container.name}.log"
        child = Child(container.name, command, log, env=python | environment, cwd=root)
        self.children[container.name] = child
        return child

    def relocated(self, text, container):
        def own(declared):
            return self.port(container.name, declared)

        def each_nats_server(url):
            return ",".join(f"{url[1]}{HOST}:{self.port(name, 4222)}" for name in self.nats_servers)

        for path in container.mounts.keys() - {SCRATCH}:
            text = text.replace(path, f"{self.folder / container.name}{path}")
        for name, port in self.servers.items():
            text = text.replace(name, f"{HOST}:{port}")
        for pattern, replacement in {
            r"^(\w+://.+@)nats:4222$": each_nats_server,
            r"(nats-\d)\.nats-peers:(\d+)": lambda m: f"{HOST}:{self.port(m[1], m[2])}",
            r"0\.0\.0\.0:(\d+)": lambda m: f"{HOST}:{own(m[1])}",
            r"0\.0\.0\.0": HOST,
            r"^(--[\w-]*port=)(\d+)$": lambda m: f"{m[1]}{own(m[2])}",
            r"127\.0\.0\.1:(8402|8545)\b": lambda m: f"{HOST}:{self.port('market', m[1])}",
            r"/usr/local/bin/anvil": lambda _: str(programs.find("anvil")),
        }.items():
            text = re.sub(pattern, replacement, text)
        return text

    def passes_probes(self, container):
        try:
            return all(
                self.get(container.name, port, path).is_success for port, path in container.probes
            )
        except httpx.TransportError:
            return False

    def get(self, container_name, declared, path):
        url = f"http://{HOST}:{self.port(container_name, declared)}{path}"
        return httpx.get(url, trust_env=False, verify=False)

    def wait_until_ready(self, containers):
        for container in containers:
            self.children[container.name].wait_until(lambda c=container: self.passes_probes(c))

    def nats_refusals(self):
        """Services outlive a refusal, since their relays make up for it, so only the log tells."""
        logs = [self.children[name].log.read_text() for name in self.nats_servers]
        return [line for log in logs for line in log.splitlines() if "Violation" in line]


@contextmanager
def open_rehearsal(folder):
    rehearsal = Rehearsal(folder)
    try:
        yield rehearsal
    finally:
        for child in rehearsal.children.values():
            child.process.terminate()
        for child in rehearsal.children.values():
            child.wait_for_exit()
            print(f"{child.name}:", *child.output()[-15:], sep="\n  ")


def _installed(program):
    if program == "nats-server":
        return programs.find(program)
    return shutil.which(program, path=Path(sys.executable).parent)
