"""The saga's settings, and the rails that they open. No other service reads these secrets."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import httpx
from pydantic import Field, SecretStr, model_validator

from procuregraph_saga.cards import CardSettings, open_issuer
from procuregraph_saga.rails.card import Card
from procuregraph_saga.rails.metered import Metered
from procuregraph_saga.rails.rail import Rail
from procuregraph_saga.transport import Transport
from procuregraph_shared.catalogue import Network
from procuregraph_shared.guard import public_client
from procuregraph_shared.settings import Settings


class SagaSettings(Settings):
    call_timeout_seconds: float = Field(120, gt=0)
    proof_wait_seconds: float = Field(120, ge=0)
    """How long a purchase waits for proof that a failed call was not paid, to buy it again."""
    x402_network: Network | None = None
    x402_rpc_url: SecretStr | None = None
    x402_wallet_key: SecretStr | None = None
    x402_log_blocks: int = Field(1000, ge=1)
    """The most blocks that the RPC server will search in one request."""

    @model_validator(mode="after")
    def _x402_is_whole(self) -> Self:
        key = self.x402_wallet_key
        if key and not re.fullmatch(r"(0x)?[0-9a-fA-F]{64}", key.get_secret_value()):
            raise ValueError("PROCUREGRAPH_X402_WALLET_KEY must be 64 hexadecimal digits")
        if (key or self.x402_network or self.x402_rpc_url) and not (
            self.x402_network and self.x402_rpc_url
        ):
            raise ValueError("set both PROCUREGRAPH_X402_NETWORK and PROCUREGRAPH_X402_RPC_URL")
        return self


@dataclass(frozen=True)
class Outside:
    rails: Mapping[str, Rail]
    proof_wait: timedelta


@asynccontextmanager
async def open_outside() -> AsyncIterator[Outside]:
    settings, cards = SagaSettings(), CardSettings()
    async with AsyncExitStack() as stack:
        tls = httpx.create_ssl_context()
        http = httpx.AsyncClient(
            verify=tls,
            timeout=httpx.Timeout(None, connect=10),
            # With a shared limit, one hanging provider could use up everyone's connections.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
        )
        transport = Transport(
            await stack.enter_async_context(http),
            await stack.enter_async_context(public_client(tls)),
            settings.call_timeout_seconds,
        )
        rails: dict[str, Rail] = defaultdict(Rail, metered=Metered(transport))
        if settings.x402_network and settings.x402_rpc_url:
            # web3 takes a second to import, which users without a wallet need not wait for.
            from procuregraph_saga.rails.chain import Chain
            from procuregraph_saga.rails.x402 import X402

            rpc_url, key = settings.x402_rpc_url.get_secret_value(), settings.x402_wallet_key
            chain = Chain(rpc_url, settings.x402_network, settings.x402_log_blocks)
            stack.push_async_callback(chain.close)
            rails["x402"] = X402(transport, chain, key.get_secret_value() if key else None)
        if cards.issuer:
            rails["card"] = Card(transport, await stack.enter_async_context(open_issuer(cards)))
        yield Outside(rails, timedelta(seconds=settings.proof_wait_seconds))
