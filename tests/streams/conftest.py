import pytest

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import open_broker


@pytest.fixture
async def broker(nats):
    async with open_broker(nats.url, GRAPH) as broker:
        yield broker
