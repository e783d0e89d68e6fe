from contextlib import AsyncExitStack

import pytest

from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.database import connect
from procuregraph_shared.runtime.migrate import migrate
from procuregraph_shared.runtime.store import Store
from tests.runtime.toy import TOY, Toy
from tests.support.databases import PASSWORD, url_as


@pytest.fixture
async def toy(empty_database, nats):
    await migrate(empty_database, TOY, [], dict.fromkeys(TOY.services, PASSWORD))
    async with AsyncExitStack() as stack:
        urls = [empty_database, *(url_as(empty_database, r) for r in ("toy_gateway", "toy_actor"))]
        admin, gateway, actor = [
            await stack.enter_async_context(await connect(url)) for url in urls
        ]
        broker = await stack.enter_async_context(open_broker(nats.url, TOY))
        await broker.bind("actor")
        yield Toy(stack, admin, Store(gateway, TOY), Store(actor, TOY), broker)
