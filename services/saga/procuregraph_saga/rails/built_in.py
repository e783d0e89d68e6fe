"""Opens each built-in rail from its settings, as a plugin's rail is opened."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Self

from pydantic import Field, SecretStr, model_validator

from procuregraph_saga.cards import CardSettings, open_issuer
from procuregraph_saga.rails.card import Card
from procuregraph_saga.rails.metered import Metered
from procuregraph_saga.rails.rail import Rail
from procuregraph_saga.transport import Transport
from procuregraph_shared.contracts.catalogue import Network
from procuregraph_shared.runtime.settings import Settings

OpenRail = Callable[[Transport], AbstractAsyncContextManager[Rail | None]]
"""It yields None if the rail is not set up."""


class X402Settings(Settings):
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


@asynccontextmanager
async def open_metered(transport: Transport) -> AsyncIterator[Rail]:
    yield Metered(transport)


@asynccontextmanager
async def open_x402(transport: Transport) -> AsyncIterator[Rail | None]:
    settings = X402Settings()
    if not (settings.x402_network and settings.x402_rpc_url):
        yield None
        return
    # web3 takes a second to import, which users without a wallet need not wait for.
    from procuregraph_saga.rails.chain import Chain
    from procuregraph_saga.rails.x402 import X402

    rpc_url, key = settings.x402_rpc_url.get_secret_value(), settings.x402_wallet_key
    chain = Chain(rpc_url, settings.x402_network, settings.x402_log_blocks)
    try:
        yield X402(transport, chain, key.get_secret_value() if key else None)
    finally:
        await chain.close()


@asynccontextmanager
async def open_card(transport: Transport) -> AsyncIterator[Rail | None]:
    settings = CardSettings()
    if not settings.issuer:
        yield None
        return
    async with open_issuer(settings) as issuer:
        yield Card(transport, issuer)


BUILT_IN: dict[str, OpenRail] = {"metered": open_metered, "x402": open_x402, "card": open_card}
