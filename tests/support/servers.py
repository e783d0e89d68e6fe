"""Real PostgreSQL and NATS servers for tests.

They are the ones that the local stack runs. With PROCUREGRAPH_TEST_SERVERS=containers they are
Docker containers instead.
"""

import os
import secrets
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from procuregraph_cli.local.files import write_json
from procuregraph_cli.local.nats import USERS, Nats
from procuregraph_cli.local.ports import HOST
from procuregraph_cli.local.postgres import Postgres
from tests.support.ports import free_port

UNRESTRICTED = "tests"


class NatsForTests(Nats):
    """With one more user, who may do anything, such as forge a message or delete a stream."""

    def authorization(self):
        unrestricted = {"user": UNRESTRICTED, "password": self.passwords[UNRESTRICTED]}
        return {"users": [*super().authorization()["users"], unrestricted]}


class LocalServer:
    def __init__(self, server):
        self.server = server
        self.child = None

    def start(self):
        self.child = self.server.launch()
        self.child.wait_until(self.server.ready)

    def stop(self):
        if self.child:
            self.child.stop()

    def crash(self):
        self.child.process.send_signal(signal.SIGQUIT)  # Both end at once, and save nothing.
        self.child.wait_for_exit()

    close = stop


class ContainerServer:
    def __init__(self, container, ready):
        self.container, self.ready = container, ready
        self.created = False

    def start(self):
        if self.created:
            self.container.get_wrapped_container().start()
        else:
            self.container.start()
            self.created = True
        deadline = time.monotonic() + 60
        while not self.ready():
            assert time.monotonic() < deadline, f"{self.container.image} did not start"
            time.sleep(0.1)

    def stop(self):
        self.container.get_wrapped_container().stop()

    def crash(self):
        self.container.get_wrapped_container().kill()

    def close(self):
        if self.created:
            self.container.stop()


class RunningServer:
    """A server that a test may stop and start again. It keeps its port and its data."""

    def __init__(self, server, **facts):
        self.start, self.stop, self.crash = server.start, server.stop, server.crash
        vars(self).update(facts)

    def restart(self):
        self.stop()
        self.start()


@contextmanager
def postgres_server(folder, **settings):
    """Yields a server with `admin_url`, `stop()`, `crash()`, `start()` and `restart()`."""
    postgres = Postgres(*_arguments(folder, "postgres"))
    postgres.settings |= settings
    server = _postgres_container(postgres) if _in_containers() else LocalServer(postgres)
    yield from _run(server, admin_url=postgres.admin_url)


@contextmanager
def nats_server(folder):
    """Yields a server with `url`, `url_of(user)`, `jetstream_dir`, `log`, and the same controls."""
    *place, _ = _arguments(folder, "nats")
    nats = NatsForTests(*place, {user: secrets.token_hex(16) for user in (*USERS, UNRESTRICTED)})
    server = _nats_container(nats) if _in_containers() else LocalServer(nats)
    facts = {"url_of": nats.url, "jetstream_dir": nats.jetstream_dir, "log": nats.log}
    yield from _run(server, url=nats.url(UNRESTRICTED), **facts)


def _run(server, **facts):
    try:
        server.start()
        yield RunningServer(server, **facts)
    finally:
        server.close()


def _arguments(folder, name):
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name, folder / f"{name}.log", free_port(), secrets.token_hex(16)


def _in_containers():
    return os.environ.get("PROCUREGRAPH_TEST_SERVERS") == "containers"


def _postgres_container(postgres):
    from testcontainers.core.container import DockerContainer

    container = (
        DockerContainer("postgres:15")
        .with_env("POSTGRES_PASSWORD", postgres.password)
        .with_command(f"postgres --max_connections={postgres.settings['max_connections']}")
        .with_bind_ports(5432, (HOST, postgres.port))
    )
    return ContainerServer(
        container, lambda: container.exec(["pg_isready", "--host", HOST]).exit_code == 0
    )


def _nats_container(nats):
    from testcontainers.core.container import DockerContainer

    nats.folder.mkdir(exist_ok=True)
    write_json(nats.folder / "nats.conf", {"authorization": nats.authorization()})
    container = (
        DockerContainer("nats:2.10")
        .with_command("--jetstream --store_dir /data --config /data/nats.conf")
        .with_volume_mapping(str(nats.folder), "/data", "rw")
        .with_bind_ports(4222, (HOST, nats.port))
        .with_kwargs(user=os.getuid())  # Tests delete the stream's files.
    )
    return ContainerServer(container, nats.ready)
