"""The saga's settings, and the rails that they open. No other service reads these secrets."""

from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

import httpx
from pydantic import Field

from procuregraph_saga.rails.built_in import BUILT_IN
from procuregraph_saga.rails.rail import Rail
from procuregraph_saga.transport import Transport
from procuregraph_shared import plugins
from procuregraph_shared.runtime.guard import no_cookies, public_client
from procuregraph_shared.runtime.settings import Settings


class SagaSettings(Settings):
    call_timeout_seconds: float = Field(120, gt=0)
    proof_wait_seconds: float = Field(120, ge=0)
    """How long a purchase waits for proof that a failed call was not paid, to buy it again."""
    outage_seconds: float = Field(300, ge=0)
    """How long a metered provider may keep failing before a purchase waits for a person."""


@dataclass(frozen=True)
class Outside:
    rails: Mapping[str, Rail]
    proof_wait: timedelta
    outage: timedelta


@asynccontextmanager
async def open_outside() -> AsyncIterator[Outside]:
    settings = SagaSettings()
    async with AsyncExitStack() as stack:
        tls = httpx.create_ssl_context()
        http = httpx.AsyncClient(
            verify=tls,
            cookies=no_cookies(),
            timeout=httpx.Timeout(None, connect=10),
            # With a shared limit, one hanging provider could use up everyone's connections.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
        )
        transport = Transport(
            await stack.enter_async_context(http),
            await stack.enter_async_context(public_client(tls)),
            settings.call_timeout_seconds,
        )
        rails: dict[str, Rail] = defaultdict(Rail)
        for name, open_rail in (BUILT_IN | plugins.load("rails")).items():
            if rail := await stack.enter_async_context(open_rail(transport)):
                rails[name] = rail
        waits = (settings.proof_wait_seconds, settings.outage_seconds)
        yield Outside(rails, *(timedelta(seconds=each) for each in waits))
