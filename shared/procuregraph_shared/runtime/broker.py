"""The runtime's side of JetStream: one stream, and one durable pull consumer per service."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

import nats
import orjson
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import api
from nats.js.errors import NotFoundError
from pydantic import ByteSize, Field, field_validator
from pydantic_settings import SettingsConfigDict

from procuregraph_shared.runtime.envelope import Outgoing
from procuregraph_shared.runtime.nats_users import inbox_prefix, stream_keeper
from procuregraph_shared.runtime.settings import Settings
from procuregraph_shared.runtime.topology import Topology

log = logging.getLogger(__name__)

NOTICE_SECONDS = 0.02
PULL_BATCH = 64
PULL_SECONDS = 3
_PULL = orjson.dumps({"batch": PULL_BATCH, "expires": PULL_SECONDS * 10**9})
_PULL_EXPIRED = "408"


class NatsSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="PROCUREGRAPH_NATS_")

    replicas: int = Field(1, ge=1, le=5)
    """How many servers of a cluster keep each stream."""
    retention_days: int = Field(7, ge=1, le=36_500)
    retention_bytes: ByteSize = Field(ByteSize(2**30), ge=2**20)
    """For each stream. Past either limit, its oldest messages go."""
    ca_file: Path | None = None
    """Trusted in place of the system's authorities. With it, a server without TLS is refused."""

    @field_validator("ca_file")
    @classmethod
    def _holds_certificates(cls, path: Path | None) -> Path | None:
        try:
            if path:
                ssl.create_default_context(cafile=path)
        except OSError:
            raise ValueError("PROCUREGRAPH_NATS_CA_FILE must name a PEM certificate") from None
        return path


class BrokerError(Exception):
    """NATS cannot be used, and waiting will not help."""


class Broker:
    def __init__(self, client: Client, topology: Topology, settings: NatsSettings) -> None:
        self.client = client
        self.topology = topology
        self.settings = settings
        self.stream = topology.name.upper()
        self._configured: set[str] = set()
        self._notices: set[str] = set()
        self._notifier: asyncio.Task[None] | None = None

    async def publish(self, messages: Iterable[Outgoing]) -> None:
        """Publish without waiting for the stream's receipt: the relay covers any loss."""
        with suppress(nats.errors.Error):
            for message in messages:
                await self.client.publish(
                    self.topology.subject(message.node, message.run_id),
                    message.payload.encode(),
                    headers={"traceparent": message.traceparent} if message.traceparent else None,
                )

    def announce_events(self, run_id: UUID) -> None:
        self._notify(self.topology.ledger_subject(run_id))

    def acknowledge(self, message: Msg) -> None:
        self._notify(message.reply)

    def _notify(self, subject: str) -> None:
        """No step waits for these empty messages, so they gather and leave together."""
        if not self._notices:
            self._notifier = asyncio.create_task(self.send_notices(after=NOTICE_SECONDS))
        self._notices.add(subject)

    async def send_notices(self, *, after: float = 0) -> None:
        await asyncio.sleep(after)
        notices, self._notices = self._notices, set()
        with suppress(nats.errors.Error):
            for subject in notices:
                await self.client.publish(subject)

    async def flush(self) -> None:
        """Return once the server has all that was published or acknowledged."""
        await self.send_notices()
        await self.client.flush()

    async def ensure_stream(self, name: str, subjects: list[str], *, update: bool = True) -> None:
        """Create a stream that is missing, or give it this process's replicas and retention."""
        jetstream = self.client.jetstream()
        wanted: dict[str, Any] = {
            "subjects": subjects,
            "num_replicas": self.settings.replicas,
            "max_age": self.settings.retention_days * 24 * 3600,
            "max_bytes": int(self.settings.retention_bytes),
        }
        try:
            config = (await jetstream.stream_info(name)).config
        except NotFoundError:
            await jetstream.add_stream(name=name, **wanted)
        else:
            # Only once, so that in a rolling update an old process does not undo a new one's.
            if update and name not in self._configured and config.evolve(**wanted) != config:
                await jetstream.update_stream(config.evolve(**wanted))
        self._configured.add(name)

    async def bind(self, service: str) -> None:
        """Create the stream and the service's consumer where they are missing."""
        keeps = service == stream_keeper(self.topology)
        await self.ensure_stream(self.stream, [f"{self.topology.name}.*.*.*"], update=keeps)
        await self.client.jetstream().add_consumer(
            self.stream,
            api.ConsumerConfig(
                # A name puts the filter in the request's subject, where permissions can hold it.
                name=service,
                durable_name=service,
                filter_subject=f"{self.topology.name}.{service}.*.*",
                ack_policy=api.AckPolicy.EXPLICIT,
            ),
        )

    async def deliver(
        self, service: str, receive: Callable[[Msg], None], room: Callable[[], Awaitable[None]]
    ) -> None:
        """Hand over the service's messages for ever, through restarts and a deleted stream.

        Each batch is asked for only once `room` has returned.
        """
        while True:
            try:
                await self.bind(service)
                await self._pull(service, receive, room)
            except (nats.errors.Error, TimeoutError) as error:
                log.warning("%s is binding to JetStream again after %r", service, error)
                await asyncio.sleep(0.5)

    async def _pull(
        self, service: str, receive: Callable[[Msg], None], room: Callable[[], Awaitable[None]]
    ) -> None:
        # nats-py's fetch holds a short batch back until it times out; a plain pull does not.
        subject = f"$JS.API.CONSUMER.MSG.NEXT.{self.stream}.{service}"
        ends, missing = asyncio.Queue[Msg](), 0

        async def arrive(message: Msg) -> None:
            nonlocal missing
            if message.reply:
                receive(message)
                missing -= 1
            if not (message.reply and missing):
                ends.put_nowait(message)

        inbox = await self.client.subscribe(self.client.new_inbox(), cb=arrive)
        try:
            while True:
                await room()
                missing = PULL_BATCH
                await self.client.publish(subject, _PULL, reply=inbox.subject)
                # The server always ends a pull, so silence means that it has lost this one.
                async with asyncio.timeout(PULL_SECONDS + 1):
                    last = await ends.get()
                if not last.reply and (last.headers or {}).get(api.Header.STATUS) != _PULL_EXPIRED:
                    raise nats.errors.Error(f"the pull was answered with {last.headers}")
        finally:
            with suppress(nats.errors.Error):
                await inbox.unsubscribe()


@asynccontextmanager
async def open_broker(url: str, topology: Topology) -> AsyncIterator[Broker]:
    """`url` names one server, or several of a cluster with commas between them."""

    async def report(error: Exception) -> None:
        log.warning("NATS: %r", error)

    async def end_block() -> None:
        # nats-py never reconnects once a server has thrown it out, as on a changed password.
        with suppress(RuntimeError):  # The block has ended already.
            lifetime.reschedule(0)

    settings, servers = NatsSettings(), [server.strip() for server in url.split(",")]
    lifetime, client = asyncio.timeout(None), Client()
    options: dict[str, Any] = {
        "inbox_prefix": inbox_prefix(_user(servers)),
        "max_reconnect_attempts": -1,
        "reconnect_time_wait": 0.5,
        "ping_interval": 10,
    }
    if settings.ca_file:
        options["tls"] = ssl.create_default_context(cafile=settings.ca_file)
    broker = Broker(client, topology, settings)
    try:
        await client.connect(servers, error_cb=report, closed_cb=end_block, **options)
        async with lifetime:
            yield broker
    except TimeoutError:
        if lifetime.expired():
            raise BrokerError(f"NATS closed the connection: {client.last_error}") from None
        raise
    finally:
        with suppress(nats.errors.Error, OSError):
            await broker.send_notices()
            await client.close()


def _user(servers: list[str]) -> str | None:
    with suppress(ValueError):
        parts = [urlsplit(server) for server in servers]
        valid = all(p.scheme in ("nats", "tls") and p.hostname and p.port != 0 for p in parts)
        if valid and len({part.username for part in parts}) == 1:
            return parts[0].username
    raise BrokerError(
        "PROCUREGRAPH_NATS_URL must look like nats://USER:PASSWORD@HOST:4222, or tls://..., "
        "with the same user for each server"
    )
